; passes: promote

; changes: number-values
; lacks: phi i32 [ 0, %entry ], [ %wrapped
; once: phi
define i32 @one_buffer_and_twin_counters(i32 %n) {
entry: br label %loop
loop: %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %twin = phi i32 [ 0, %entry ], [ %twin.next, %loop ]
  %ring = phi i32 [ 0, %entry ], [ %wrapped, %loop ]
  %next = add i32 %i, 1
  %twin.next = add i32 %twin, 1
  %stepped = add i32 %ring, 1
  %fits = icmp slt i32 %stepped, 1
  %wrapped = select i1 %fits, i32 %stepped, i32 0
  %sum = add i32 %twin.next, %ring
  %more = icmp slt i32 %sum, %n
  br i1 %more, label %loop, label %done
done: ret i32 %next
}

; A counter that may wrap cannot be served by one that is then poison.
; changes: number-values
; 2: phi
define i32 @twin_without_the_promise(i32 %n) {
entry: br label %loop
loop: %i = phi i32 [ 1, %entry ], [ %next, %loop ]
  %twin = phi i32 [ 1, %entry ], [ %twin.next, %loop ]
  %next = add nsw i32 %i, 3
  %twin.next = add i32 %twin, 3
  %left = sub i32 %n, 1
  %more = icmp ne i32 %twin.next, %left
  br i1 %more, label %loop, label %done
done: ret i32 %next
}

; changes: number-values
; lacks: insertvalue
; has: ret i32 %x
define i32 @members(i32 %x, i32 %y) {
  %a = insertvalue { i32, [2 x i32] } zeroinitializer, i32 %x, 1, 0
  %b = insertvalue { i32, [2 x i32] } %a, i32 %y, 1, 1
  %first = extractvalue { i32, [2 x i32] } %b, 1, 0
  %zero = extractvalue { i32, [2 x i32] } %b, 0
  %sum = add i32 %first, %zero
  ret i32 %sum
}

; changes: number-values
; lacks: select
define i32 @guarded_twice(i1 %c, i32 %x, ptr addrspace(1) %p) {
entry: br i1 %c, label %arm, label %join
arm: %y = load i32, ptr addrspace(1) %p
  br label %join
join: %r = phi i32 [ %x, %entry ], [ %y, %arm ]
  %s = select i1 %c, i32 %r, i32 %x
  ret i32 %s
}

; keeps: number-values
define i32 @guarded_the_other_way(i1 %c, i32 %x, ptr addrspace(1) %p) {
entry: br i1 %c, label %arm, label %join
arm: %y = load i32, ptr addrspace(1) %p
  br label %join
join: %r = phi i32 [ %x, %entry ], [ %y, %arm ]
  %s = select i1 %c, i32 %x, i32 %r
  ret i32 %s
}

; changes: number-values
; has: phi i32
; once: = load
define i32 @known_on_both_edges(i1 %c, i32 %x, ptr addrspace(1) %p) {
entry: %before = load i32, ptr addrspace(1) %p
  br i1 %c, label %arm, label %join
arm: store i32 %x, ptr addrspace(1) %p
  br label %join
join: %after = load i32, ptr addrspace(1) %p
  %r = add i32 %before, %after
  ret i32 %r
}

; changes: number-values
; has: select i1 %c, i32
define i32 @load_from_either(i1 %c, i32 %x, ptr addrspace(1) %p) {
  %v = alloca i32, addrspace(5)
  store i32 %x, ptr addrspace(5) %v
  %seen = load i32, ptr addrspace(1) %p
  %a = addrspacecast ptr addrspace(5) %v to ptr
  %b = addrspacecast ptr addrspace(1) %p to ptr
  %chosen = select i1 %c, ptr %a, ptr %b
  %y = load i32, ptr %chosen
  %r = add i32 %y, %seen
  ret i32 %r
}

; Nothing says that the other pointer can be read.
; keeps: number-values
define i32 @load_from_one_unknown(i1 %c, i32 %x, ptr %p) {
  %v = alloca i32, addrspace(5)
  store i32 %x, ptr addrspace(5) %v
  %a = addrspacecast ptr addrspace(5) %v to ptr
  %chosen = select i1 %c, ptr %a, ptr %p
  %y = load i32, ptr %chosen
  ret i32 %y
}

; changes: number-values
; once: = load
define amdgpu_kernel void @whole_groups(ptr addrspace(1) %out) "uniform-work-group-size"="true" {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %id = call i32 @llvm.amdgcn.workgroup.id.x()
  %count = load i32, ptr addrspace(4) %hidden
  %whole = icmp ult i32 %id, %count
  %offset = select i1 %whole, i64 12, i64 18
  %at = getelementptr i8, ptr addrspace(4) %hidden, i64 %offset
  %size = load i16, ptr addrspace(4) %at
  %rest.at = getelementptr i8, ptr addrspace(4) %hidden, i64 20
  %rest = load i16, ptr addrspace(4) %rest.at
  %sum = add i16 %size, %rest
  store i16 %sum, ptr addrspace(1) %out
  ret void
}

; keeps: number-values
define amdgpu_kernel void @last_group_may_be_partial(ptr addrspace(1) %out) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %id = call i32 @llvm.amdgcn.workgroup.id.x()
  %count = load i32, ptr addrspace(4) %hidden
  %whole = icmp ult i32 %id, %count
  store i1 %whole, ptr addrspace(1) %out
  ret void
}

; processors: gfx942 gfx1100
; changes: number-values
; lacks: bpermute
define amdgpu_kernel void @shuffle_by_mask(ptr addrspace(1) %p) {
  %x = load volatile i32, ptr addrspace(1) %p
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %other = xor i32 %lane, 4
  %address = shl i32 %other, 2
  %r = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %x)
  store i32 %r, ptr addrspace(1) %p
  ret void
}

; In a wave of 64, this is not the lane's number.
; processors: gfx942
; changes: number-values
; has: bpermute
define amdgpu_kernel void @shuffle_by_low_count(ptr addrspace(1) %p) {
  %x = load volatile i32, ptr addrspace(1) %p
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %other = xor i32 %low, 4
  %address = shl i32 %other, 2
  %r = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %x)
  store i32 %r, ptr addrspace(1) %p
  ret void
}

; In what a shader calls, a kill changes which lane is the first.
; changes: number-values
; 2: call i32 @llvm.amdgcn.readfirstlane
define i32 @first_lanes_around_a_kill(i32 %x, i1 %lives) {
  %before = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  call void @llvm.amdgcn.kill(i1 %lives)
  %after = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  %step = sub i32 %after, %before
  %same = sub i32 %after, %before
  %r = mul i32 %step, %same
  ret i32 %r
}
