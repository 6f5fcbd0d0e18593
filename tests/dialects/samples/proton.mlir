#shared = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>
#smem = #ttg.shared_memory
module attributes {"ttg.num-warps" = 4 : i32} {
  tt.func @f(%arg0: !ttg.memdesc<256xi32, #shared, #smem, mutable>, %arg1: !tt.ptr<i32>) {
    proton.record start "outer"
    %0 = proton.allocate_event "copy" : i32
    proton.event start %0 : i32
    proton.event end %0 : i32
    proton.record end "outer"
    proton_gpu.initialize %arg1 : !tt.ptr<i32>
    %1 = proton_gpu.segment_alloc %arg0 : !ttg.memdesc<256xi32, #shared, #smem, mutable> -> <1024, #smem, warp, [0, 2]>
    %2 = proton_gpu.segment_alloc %arg1 : !tt.ptr<i32> -> <1024, #proton_gpu.global_memory, warp>
    %3 = proton_gpu.read_counter : i32
    proton_gpu.circular_store start %1, %3 {scopeId = 1 : i32} : !proton_gpu.segment<1024, #smem, warp, [0, 2]>, i32
    proton_gpu.circular_store end %1, %3, %0 : !proton_gpu.segment<1024, #smem, warp, [0, 2]>, i32
    proton_gpu.finalize %2, %arg1 : !proton_gpu.segment<1024, #proton_gpu.global_memory, warp>, !tt.ptr<i32>
    tt.return
  }
}
