; Calls that stay calls: recursive, through a pointer, and with more than the registers hold.

define internal i32 @fibonacci(i32 %n) noinline {
  %is.small = icmp ult i32 %n, 2
  br i1 %is.small, label %done, label %recurse
recurse:
  %n1 = sub i32 %n, 1
  %n2 = sub i32 %n, 2
  %a = call i32 @fibonacci(i32 %n1)
  %b = call i32 @fibonacci(i32 %n2)
  %sum = add i32 %a, %b
  br label %done
done:
  %r = phi i32 [ %n, %0 ], [ %sum, %recurse ]
  ret i32 %r
}

define internal i32 @plus_lane(i32 %n) noinline {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %r = add i32 %n, %lane
  ret i32 %r
}

@table = internal addrspace(4) constant [2 x ptr] [ptr @fibonacci, ptr @plus_lane]

; launch: 4
; out: i32 8 7 8 9
define amdgpu_kernel void @each_lane_has_its_own_callee(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %which = and i32 %lane, 1
  %entry = getelementptr ptr, ptr addrspace(4) @table, i32 %which
  %callee = load ptr, ptr addrspace(4) %entry
  %r = call i32 %callee(i32 6)
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %r, ptr addrspace(1) %to
  ret void
}

define internal <40 x i32> @add_to_last(<40 x i32> %v, ptr addrspace(5) byval([2 x i32]) %pair) noinline {
  %aligned = alloca i32, align 256, addrspace(5)
  %address = ptrtoint ptr addrspace(5) %aligned to i32
  %misalignment = urem i32 %address, 256
  %second = getelementptr i32, ptr addrspace(5) %pair, i32 1
  %more = load i32, ptr addrspace(5) %second
  store i32 0, ptr addrspace(5) %second
  %last = extractelement <40 x i32> %v, i32 39
  %sum = add i32 %last, %more
  %total = add i32 %sum, %misalignment
  %r = insertelement <40 x i32> %v, i32 %total, i32 38
  ret <40 x i32> %r
}

; The callee changes only its own copy of the pair.
; launch: 1
; out: i32 105 5
define amdgpu_kernel void @stack_arguments_and_a_large_result(ptr addrspace(1) %out) {
  %pair = alloca [2 x i32], addrspace(5)
  store [2 x i32] [i32 4, i32 5], ptr addrspace(5) %pair
  %v = insertelement <40 x i32> zeroinitializer, i32 100, i32 39
  %r = call <40 x i32> @add_to_last(<40 x i32> %v, ptr addrspace(5) byval([2 x i32]) %pair)
  %sum = extractelement <40 x i32> %r, i32 38
  store i32 %sum, ptr addrspace(1) %out
  %second = getelementptr i32, ptr addrspace(5) %pair, i32 1
  %kept = load i32, ptr addrspace(5) %second
  %next = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %kept, ptr addrspace(1) %next
  ret void
}

define internal i32 @jumps_on(i32 %n) noinline {
  %kept = call i32 @fibonacci(i32 %n)
  %r = tail call i32 @plus_lane(i32 %kept)
  ret i32 %r
}

; launch: 2
; out: i32 13 14
define amdgpu_kernel void @tail_call(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %r = call i32 @jumps_on(i32 7)
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %r, ptr addrspace(1) %to
  ret void
}
