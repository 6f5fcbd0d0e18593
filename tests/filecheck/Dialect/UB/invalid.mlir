// RUN: tritonx-opt %s -split-input-file -verify-diagnostics

tt.func @f() {
  // expected-error @below {{must be the last operation}}
  ub.unreachable
  tt.return
}
