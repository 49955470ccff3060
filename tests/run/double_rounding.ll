; Rounding a double to a whole number, which gfx6 has no instruction for. The last input is a
; signalling NaN, and a quiet one is shown as 1.

; launch: 35
; in: f64 0.0 -0.0 0x0000000000000001 0x8000000000000001 0x3fdfffffffffffff 0xbfdfffffffffffff 0.5 -0.5 0x3fefffffffffffff 0xbfefffffffffffff 1.0 -1.0 1.5 -1.5 2.5 -2.5 0x41e0000000100000 0xc1e0000000100000 0x4130000000000001 0xc130000000000001 0x4320000000000001 0xc320000000000001 0x432fffffffffffff 0xc32fffffffffffff 0x4330000000000000 0xc330000000000000 0x4330000000000001 0xc330000000000001 0x43e0000000000000 0xc3e0000000000000 0x7fefffffffffffff 0xffefffffffffffff 0x7ff0000000000000 0xfff0000000000000 0x7ff4000000000000
; out: f64 0.0 -0.0 0.0 -0.0 0.0 -0.0 0.0 -0.0 0.0 -0.0 1.0 -1.0 1.0 -1.0 2.0 -2.0 0x41e0000000000000 0xc1e0000000000000 0x4130000000000000 0xc130000000000000 0x4320000000000000 0xc320000000000000 0x432ffffffffffffe 0xc32ffffffffffffe 0x4330000000000000 0xc330000000000000 0x4330000000000001 0xc330000000000001 0x43e0000000000000 0xc3e0000000000000 0x7fefffffffffffff 0xffefffffffffffff 0x7ff0000000000000 0xfff0000000000000 1.0
; out: f64 0.0 -0.0 0.0 -1.0 0.0 -1.0 0.0 -1.0 0.0 -1.0 1.0 -1.0 1.0 -2.0 2.0 -3.0 0x41e0000000000000 0xc1e0000000200000 0x4130000000000000 0xc130000100000000 0x4320000000000000 0xc320000000000002 0x432ffffffffffffe 0xc330000000000000 0x4330000000000000 0xc330000000000000 0x4330000000000001 0xc330000000000001 0x43e0000000000000 0xc3e0000000000000 0x7fefffffffffffff 0xffefffffffffffff 0x7ff0000000000000 0xfff0000000000000 1.0
; out: f64 0.0 -0.0 1.0 -0.0 1.0 -0.0 1.0 -0.0 1.0 -0.0 1.0 -1.0 2.0 -1.0 3.0 -2.0 0x41e0000000200000 0xc1e0000000000000 0x4130000100000000 0xc130000000000000 0x4320000000000002 0xc320000000000000 0x4330000000000000 0xc32ffffffffffffe 0x4330000000000000 0xc330000000000000 0x4330000000000001 0xc330000000000001 0x43e0000000000000 0xc3e0000000000000 0x7fefffffffffffff 0xffefffffffffffff 0x7ff0000000000000 0xfff0000000000000 1.0
; out: f64 0.0 -0.0 0.0 -0.0 0.0 -0.0 0.0 -0.0 1.0 -1.0 1.0 -1.0 2.0 -2.0 2.0 -2.0 0x41e0000000000000 0xc1e0000000000000 0x4130000000000000 0xc130000000000000 0x4320000000000000 0xc320000000000000 0x4330000000000000 0xc330000000000000 0x4330000000000000 0xc330000000000000 0x4330000000000001 0xc330000000000001 0x43e0000000000000 0xc3e0000000000000 0x7fefffffffffffff 0xffefffffffffffff 0x7ff0000000000000 0xfff0000000000000 1.0
; out: f64 0.0 -0.0 0.0 -0.0 0.0 -0.0 1.0 -1.0 1.0 -1.0 1.0 -1.0 2.0 -2.0 3.0 -3.0 0x41e0000000200000 0xc1e0000000200000 0x4130000000000000 0xc130000000000000 0x4320000000000002 0xc320000000000002 0x4330000000000000 0xc330000000000000 0x4330000000000000 0xc330000000000000 0x4330000000000001 0xc330000000000001 0x43e0000000000000 0xc3e0000000000000 0x7fefffffffffffff 0xffefffffffffffff 0x7ff0000000000000 0xfff0000000000000 1.0
define amdgpu_kernel void @roundings(ptr addrspace(1) %in, ptr addrspace(1) %trunc, ptr addrspace(1) %floor, ptr addrspace(1) %ceil, ptr addrspace(1) %rint, ptr addrspace(1) %round) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr double, ptr addrspace(1) %in, i32 %id
  %x = load double, ptr addrspace(1) %from
  %trunc.whole = call double @llvm.trunc.f64(double %x)
  %trunc.nan = call i1 @llvm.is.fpclass.f64(double %trunc.whole, i32 2)
  %trunc.shown = select i1 %trunc.nan, double 1.0, double %trunc.whole
  %trunc.to = getelementptr double, ptr addrspace(1) %trunc, i32 %id
  store double %trunc.shown, ptr addrspace(1) %trunc.to
  %floor.whole = call double @llvm.floor.f64(double %x)
  %floor.nan = call i1 @llvm.is.fpclass.f64(double %floor.whole, i32 2)
  %floor.shown = select i1 %floor.nan, double 1.0, double %floor.whole
  %floor.to = getelementptr double, ptr addrspace(1) %floor, i32 %id
  store double %floor.shown, ptr addrspace(1) %floor.to
  %ceil.whole = call double @llvm.ceil.f64(double %x)
  %ceil.nan = call i1 @llvm.is.fpclass.f64(double %ceil.whole, i32 2)
  %ceil.shown = select i1 %ceil.nan, double 1.0, double %ceil.whole
  %ceil.to = getelementptr double, ptr addrspace(1) %ceil, i32 %id
  store double %ceil.shown, ptr addrspace(1) %ceil.to
  %rint.whole = call double @llvm.rint.f64(double %x)
  %rint.nan = call i1 @llvm.is.fpclass.f64(double %rint.whole, i32 2)
  %rint.shown = select i1 %rint.nan, double 1.0, double %rint.whole
  %rint.to = getelementptr double, ptr addrspace(1) %rint, i32 %id
  store double %rint.shown, ptr addrspace(1) %rint.to
  %round.whole = call double @llvm.round.f64(double %x)
  %round.nan = call i1 @llvm.is.fpclass.f64(double %round.whole, i32 2)
  %round.shown = select i1 %round.nan, double 1.0, double %round.whole
  %round.to = getelementptr double, ptr addrspace(1) %round, i32 %id
  store double %round.shown, ptr addrspace(1) %round.to
  ret void
}
