; Adds a byte, a double and the second field of a record to `first`, reading through a copied list.
; processors: gfx1100 gfx1100,+wavefrontsize64 gfx1200 gfx1030 gfx942 gfx900 gfx803 gfx1010 gfx908 gfx701
define internal double @sum({ i32, i32 } %first, ...) {
  %list = alloca ptr, addrspace(5)
  %copy = alloca ptr, addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %list to ptr
  %flat_copy = addrspacecast ptr addrspace(5) %copy to ptr
  call void @llvm.va_start.p0(ptr %flat)
  call void @llvm.va_copy.p0(ptr %flat_copy, ptr %flat)
  call void @llvm.va_end.p0(ptr %flat)
  %args = load ptr, ptr %flat_copy
  %byte = load i8, ptr %args
  %at_double = getelementptr i8, ptr %args, i32 4
  %double = load double, ptr %at_double, align 4
  %at_field = getelementptr i8, ptr %args, i32 16
  %field = load i32, ptr %at_field
  %own = extractvalue { i32, i32 } %first, 1
  %wide = zext i8 %byte to i32
  %some = add i32 %own, %wide
  %all = add i32 %some, %field
  %float = uitofp i32 %all to double
  %result = fadd double %float, %double
  ret double %result
}

define internal i32 @none(...) noinline {
  ret i32 3
}

@table = addrspace(1) global ptr @sum

; launch: 1
; out: f64 321.5 324.25
define amdgpu_kernel void @direct_and_by_pointer(ptr addrspace(1) %out) {
  %record = alloca { i32, i32 }, addrspace(5)
  store { i32, i32 } { i32 9, i32 300 }, ptr addrspace(5) %record
  %a = call double ({ i32, i32 }, ...) @sum({ i32, i32 } { i32 0, i32 1 }, i8 20, double 0.5, ptr addrspace(5) byval({ i32, i32 }) %record)
  store double %a, ptr addrspace(1) %out
  %three = tail call i32 (...) @none()
  %first = insertvalue { i32, i32 } zeroinitializer, i32 %three, 1
  %pointer = load volatile ptr, ptr addrspace(1) @table
  %b = tail call double ({ i32, i32 }, ...) %pointer({ i32, i32 } %first, i8 21, double 0.25, i32 0, i32 300)
  %second = getelementptr double, ptr addrspace(1) %out, i32 1
  store double %b, ptr addrspace(1) %second
  ret void
}
