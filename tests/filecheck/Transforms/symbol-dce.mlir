// RUN: tritonx-opt %s -symbol-dce | filecheck %s

// CHECK:      module {
// CHECK-NEXT: tt.func private @leaf
// CHECK-NOT:  @recursive
// CHECK:      tt.func private @helper
// CHECK:      tt.func public @kernel
tt.func private @leaf() {
  tt.return
}
tt.func private @recursive() {
  tt.call @recursive() : () -> ()
  tt.return
}
tt.func private @helper() {
  tt.call @leaf() : () -> ()
  tt.return
}
tt.func public @kernel() {
  tt.call @helper() : () -> ()
  tt.return
}
