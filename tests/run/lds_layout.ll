; Each kernel holds only the LDS that it reaches: together these variables would not fit.
; processors: gfx1100 gfx1100,+wavefrontsize64 gfx1200 gfx1030 gfx942 gfx900 gfx803 gfx1010 gfx908 gfx701

@a = internal addrspace(3) global [7000 x i32] poison
@b = internal addrspace(3) global [7000 x i32] poison
@c = internal addrspace(3) global [7000 x i32] poison
@own = internal addrspace(3) global [7000 x i32] poison
@llvm.amdgcn.kernel.placed.lds = internal addrspace(3) global i32 poison, !absolute_symbol !{i32 64, i32 65}
@later = internal addrspace(3) global i32 poison

define internal ptr addrspace(3) @address_of_a() noinline {
  ret ptr addrspace(3) @a
}

define internal ptr addrspace(3) @address_of_b() noinline {
  ret ptr addrspace(3) @b
}

define internal ptr addrspace(3) @address_of_c() noinline {
  ret ptr addrspace(3) @c
}

define internal void @write_both(ptr addrspace(1) %out, ptr addrspace(3) %x, ptr addrspace(3) %y) noinline {
  %x_end = getelementptr i32, ptr addrspace(3) %x, i32 6999
  %y_end = getelementptr i32, ptr addrspace(3) %y, i32 6999
  store i32 1, ptr addrspace(3) %x
  store i32 2, ptr addrspace(3) %x_end
  store i32 0, ptr addrspace(3) %y
  store i32 0, ptr addrspace(3) %y_end
  %first = load volatile i32, ptr addrspace(3) %x
  %last = load volatile i32, ptr addrspace(3) %x_end
  %sum = add i32 %first, %last
  store i32 %sum, ptr addrspace(1) %out
  ret void
}

; launch: 1
; out: i32 3
define amdgpu_kernel void @a_and_b(ptr addrspace(1) %out) {
  %x = call ptr addrspace(3) @address_of_a()
  %y = call ptr addrspace(3) @address_of_b()
  call void @write_both(ptr addrspace(1) %out, ptr addrspace(3) %x, ptr addrspace(3) %y)
  ret void
}

; launch: 1
; out: i32 3
define amdgpu_kernel void @a_and_c(ptr addrspace(1) %out) {
  %x = call ptr addrspace(3) @address_of_a()
  %y = call ptr addrspace(3) @address_of_c()
  call void @write_both(ptr addrspace(1) %out, ptr addrspace(3) %x, ptr addrspace(3) %y)
  ret void
}

; launch: 1
; out: i32 3
define amdgpu_kernel void @c_and_own(ptr addrspace(1) %out) {
  %x = call ptr addrspace(3) @address_of_c()
  call void @write_both(ptr addrspace(1) %out, ptr addrspace(3) %x, ptr addrspace(3) @own)
  ret void
}

; launch: 1
; out: i32 64 128
define amdgpu_kernel void @placed(ptr addrspace(1) %out) "amdgpu-lds-size"="128" {
  call void @llvm.donothing() [ "ExplicitUse"(ptr addrspace(3) @llvm.amdgcn.kernel.placed.lds) ]
  store [2 x ptr addrspace(3)] [ptr addrspace(3) @llvm.amdgcn.kernel.placed.lds, ptr addrspace(3) @later], ptr addrspace(1) %out
  ret void
}
