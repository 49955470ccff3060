; launch: 4
; out: i64 0 10 0 10
define amdgpu_kernel void @active_lanes(ptr addrspace(1) %out) {
  %token = call token @llvm.experimental.convergence.entry()
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %lane to i1
  br i1 %odd, label %read, label %end
read:
  %lanes = call i64 @llvm.read_register.i64(metadata !0) [ "convergencectrl"(token %token) ]
  call void (...) @llvm.fake.use(i64 %lanes)
  %place = getelementptr i64, ptr addrspace(1) %out, i32 %lane
  store i64 %lanes, ptr addrspace(1) %place
  br label %end
end:
  ret void
}

; launch: 1
; out: i32 77
; value: i32 77
define amdgpu_kernel void @m0_keeps_its_value(ptr addrspace(1) %out, i32 %value) {
  call void @llvm.write_register.i32(metadata !{!"m0"}, i32 %value)
  %back = call i32 @llvm.read_register.i32(metadata !{!"m0"})
  store i32 %back, ptr addrspace(1) %out
  ret void
}

define internal void @stop_if(i1 %condition) noinline {
  br i1 %condition, label %stop, label %end
stop:
  call void @llvm.amdgcn.endpgm()
  unreachable
end:
  ret void
}

; No lane asks for the first stop, and one for the second.
; launch: 2
; out: i32 1 0
define amdgpu_kernel void @early_end(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %never = icmp eq i32 %lane, 2
  call void @stop_if(i1 %never)
  store i32 1, ptr addrspace(1) %out
  %once = icmp eq i32 %lane, 1
  call void @stop_if(i1 %once)
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 2, ptr addrspace(1) %second
  ret void
}

; The mode, one plus and minus a little, and the mode once the environment is put back.
; launch: 1
; out: i32 0 0x3f800000 0x3f7fffff 1
; value: i32 0
; launch: 1
; out: i32 2 0x3f800001 0x3f800000 1
; value: i32 2
; launch: 1
; out: i32 3 0x3f800000 0x3f7fffff 1
; value: i32 3
; launch: 1
; out: i32 11 0x3f800001 0x3f800000 1
; value: i32 11
define amdgpu_kernel void @rounding(ptr addrspace(1) %out, i32 %mode) strictfp {
  %saved = call i64 @llvm.get.fpenv.i64()
  call void @llvm.set.rounding(i32 %mode)
  %seen = call i32 @llvm.get.rounding()
  %sum = call float @llvm.experimental.constrained.fadd.f32(float 1.0, float 0x3E00000000000000, metadata !"round.dynamic", metadata !"fpexcept.strict")
  %rest = call float @llvm.experimental.constrained.fma.f32(float -1.0, float 0x3E00000000000000, float 1.0, metadata !"round.dynamic", metadata !"fpexcept.strict")
  call void @llvm.set.fpenv.i64(i64 %saved)
  %after = call i32 @llvm.get.rounding()
  %a = insertvalue { i32, float, float, i32 } poison, i32 %seen, 0
  %b = insertvalue { i32, float, float, i32 } %a, float %sum, 1
  %c = insertvalue { i32, float, float, i32 } %b, float %rest, 2
  %d = insertvalue { i32, float, float, i32 } %c, i32 %after, 3
  store { i32, float, float, i32 } %d, ptr addrspace(1) %out
  ret void
}

!0 = !{!"exec"}
