; Fills `count` words with `first`, `first + 1` and so on.
define internal void @fill(ptr addrspace(5) %p, i32 %count, i32 %first) noinline {
entry:
  %own = alloca [8 x i32], addrspace(5)
  call void @llvm.memset.p5.i32(ptr addrspace(5) %own, i8 -1, i32 32, i1 true)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr addrspace(5) %p, i32 %i
  %value = add i32 %first, %i
  store i32 %value, ptr addrspace(5) %at
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %end
end:
  ret void
}

define internal i32 @last_on_stack([32 x i32] %words) noinline {
  %last = extractvalue [32 x i32] %words, 31
  ret i32 %last
}

define internal i32 @two_arrays(i32 %count) {
  %a = alloca i32, i32 %count, addrspace(5)
  %words = insertvalue [32 x i32] zeroinitializer, i32 %count, 31
  %same = call i32 @last_on_stack([32 x i32] %words)
  call void @fill(ptr addrspace(5) %a, i32 %count, i32 100)
  %b = alloca i32, i32 %count, align 128, addrspace(5)
  call void @fill(ptr addrspace(5) %b, i32 %count, i32 1000)
  %other = insertvalue [32 x i32] zeroinitializer, i32 -1, 31
  %minus = call i32 @last_on_stack([32 x i32] %other)
  %index = add i32 %same, %minus
  %in_a = getelementptr i32, ptr addrspace(5) %a, i32 %index
  %x = load i32, ptr addrspace(5) %in_a
  %y = load i32, ptr addrspace(5) %b
  %address = ptrtoint ptr addrspace(5) %b to i32
  %excess = urem i32 %address, 128
  %sum = add i32 %x, %y
  %result = add i32 %sum, %excess
  ret i32 %result
}

; launch: 3
; out: i32 1100 1139 1106
; in: i32 1 40 7
define amdgpu_kernel void @sizes_differ_between_lanes(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %source = getelementptr i32, ptr addrspace(1) %in, i32 %lane
  %count = load i32, ptr addrspace(1) %source
  %result = call i32 @two_arrays(i32 %count)
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %result, ptr addrspace(1) %place
  ret void
}

; Each round gets new memory, so the rounds can form a list.
; launch: 1
; out: i32 2 1
; value: i32 3
define amdgpu_kernel void @list_without_calls(ptr addrspace(1) %out, i32 %count) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %previous = phi ptr addrspace(5) [ poison, %entry ], [ %node, %loop ]
  %node = alloca i32, addrspace(5)
  store i32 %i, ptr addrspace(5) %node
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %end
end:
  %x = load i32, ptr addrspace(5) %node
  %y = load i32, ptr addrspace(5) %previous
  store i32 %x, ptr addrspace(1) %out
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %y, ptr addrspace(1) %second
  ret void
}

; Without the restores this would take more than any stack has.
; launch: 2
; out: i32 499500 500500
; value: i32 1000
define amdgpu_kernel void @restored(ptr addrspace(1) %out, i32 %count) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %rounds = add i32 %count, %lane
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %top = call ptr addrspace(5) @llvm.stacksave.p5()
  %room = alloca i8, i32 %count, align 4, addrspace(5)
  store volatile i32 %i, ptr addrspace(5) %room
  %value = load volatile i32, ptr addrspace(5) %room
  call void @llvm.stackrestore.p5(ptr addrspace(5) %top)
  %total = add i32 %sum, %value
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %rounds
  br i1 %more, label %loop, label %end
end:
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %total, ptr addrspace(1) %place
  ret void
}

; Only two of these arrays fit, and the first is alive across the others, round the loop too.
; launch: 1
; out: i32 1 5
; value: i32 2
define amdgpu_kernel void @shared_slots(ptr addrspace(1) %out, i32 %count) {
entry:
  %a = alloca [15000 x i32], addrspace(5)
  %b = alloca [15000 x i32], addrspace(5)
  %c = alloca [15000 x i32], addrspace(5)
  %d = alloca [14000 x i32], addrspace(5)
  %e = alloca [15000 x i32], addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %a)
  call void @fill(ptr addrspace(5) %a, i32 1, i32 1)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %b)
  call void @fill(ptr addrspace(5) %b, i32 1, i32 2)
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %b)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %c)
  call void @fill(ptr addrspace(5) %c, i32 1, i32 3)
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %c)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %end
end:
  %x = load i32, ptr addrspace(5) %a
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %a)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %d)
  call void @fill(ptr addrspace(5) %d, i32 1, i32 5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %e)
  call void @fill(ptr addrspace(5) %e, i32 1, i32 6)
  %y = load i32, ptr addrspace(5) %d
  store i32 %x, ptr addrspace(1) %out
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %y, ptr addrspace(1) %second
  ret void
}

define internal i32 @misalignment_plus_value(ptr addrspace(5) byval([5 x i32]) align 64 %p) noinline {
  %slot = alloca i32, addrspace(5)
  %address = ptrtoint ptr addrspace(5) %p to i32
  store volatile i32 %address, ptr addrspace(5) %slot
  %hidden = load volatile i32, ptr addrspace(5) %slot
  %excess = urem i32 %hidden, 64
  %at = getelementptr i32, ptr addrspace(5) %p, i32 4
  %value = load i32, ptr addrspace(5) %at
  %sum = add i32 %value, %excess
  ret i32 %sum
}

; launch: 1
; out: i32 14
define amdgpu_kernel void @over_aligned_argument(ptr addrspace(1) %out) {
  %record = alloca [5 x i32], align 64, addrspace(5)
  call void @fill(ptr addrspace(5) %record, i32 5, i32 10)
  %result = call i32 @misalignment_plus_value(ptr addrspace(5) byval([5 x i32]) align 64 %record)
  store i32 %result, ptr addrspace(1) %out
  ret void
}

define internal i1 @has_addresses() noinline {
  %return = call ptr @llvm.returnaddress(i32 0)
  %deeper = call ptr @llvm.returnaddress(i32 1)
  %frame = call ptr addrspace(5) @llvm.frameaddress.p5(i32 0)
  %is_set = icmp ne ptr %return, %deeper
  %offset = ptrtoint ptr addrspace(5) %frame to i32
  %is_after_kernel = icmp uge i32 %offset, 64
  %both = and i1 %is_set, %is_after_kernel
  ret i1 %both
}

; launch: 1
; out: i8 1
define amdgpu_kernel void @addresses(ptr addrspace(1) %out) {
  %room = alloca [16 x i32], addrspace(5)
  call void @fill(ptr addrspace(5) %room, i32 1, i32 0)
  %result = call i1 @has_addresses()
  store i1 %result, ptr addrspace(1) %out
  ret void
}

; Lanes leave the loop with their arrays alive, while the others free theirs. The call spares them all.
; launch: 4
; out: i32 0 1 2 0
define amdgpu_kernel void @arrays_of_lanes_that_left(ptr addrspace(1) %out) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %count, %next ]
  %count = add i32 %i, 1
  %saved = call ptr addrspace(5) @llvm.stacksave.p5()
  %array = alloca i32, i32 %count, addrspace(5)
  store volatile i32 %lane, ptr addrspace(5) %array
  %leaves = icmp eq i32 %i, %lane
  br i1 %leaves, label %left, label %next
next:
  call void @llvm.stackrestore.p5(ptr addrspace(5) %saved)
  %again = icmp ult i32 %count, 3
  br i1 %again, label %loop, label %done
left:
  call void @overwrites_its_frame()
  %kept = load volatile i32, ptr addrspace(5) %array
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %kept, ptr addrspace(1) %to
  br label %done
done:
  ret void
}

define void @overwrites_its_frame() noinline {
  %slot = alloca i32, addrspace(5)
  store volatile i32 999, ptr addrspace(5) %slot
  ret void
}
