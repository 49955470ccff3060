; Recursion by `musttail` takes no stack, however deep it goes and wherever each lane stops.

@steps = internal addrspace(4) constant [2 x ptr] [ptr @by_pointer, ptr @finish]

define internal i32 @even(i32 %n, i32 %sum) noinline {
  %is_done = icmp eq i32 %n, 0
  br i1 %is_done, label %done, label %more
done:
  ret i32 %sum
more:
  %less = add i32 %n, -1
  %greater = add i32 %sum, 1
  %result = musttail call i32 @odd(i32 %less, i32 %greater)
  ret i32 %result
}

define internal i32 @odd(i32 %n, i32 %sum) noinline {
  %is_done = icmp eq i32 %n, 0
  br i1 %is_done, label %done, label %more
done:
  %negated = sub i32 0, %sum
  ret i32 %negated
more:
  %less = add i32 %n, -1
  %result = musttail call i32 @even(i32 %less, i32 %sum)
  ret i32 %result
}

define internal i32 @finish(i32 %n, i32 %sum) noinline {
  %doubled = shl i32 %sum, 1
  ret i32 %doubled
}

define internal i32 @by_pointer(i32 %n, i32 %sum) noinline {
  %is_done = icmp eq i32 %n, 0
  %index = zext i1 %is_done to i32
  %entry = getelementptr ptr, ptr addrspace(4) @steps, i32 %index
  %next = load ptr, ptr addrspace(4) %entry
  %less = add i32 %n, -1
  %greater = add i32 %sum, 1
  %result = musttail call i32 %next(i32 %less, i32 %greater)
  ret i32 %result
}

; launch: 3
; out: i32 0 2  2500 10002  -3 12
; in: i32 0 5000 5
define amdgpu_kernel void @cycles(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %lane
  %n = load i32, ptr addrspace(1) %from
  %mutual = call i32 @even(i32 %n, i32 0)
  %indirect = call i32 @by_pointer(i32 %n, i32 0)
  %first = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %lane
  %second = getelementptr i32, ptr addrspace(1) %first, i32 1
  store i32 %mutual, ptr addrspace(1) %first
  store i32 %indirect, ptr addrspace(1) %second
  ret void
}
