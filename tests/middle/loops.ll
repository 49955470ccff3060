; The passes on loops, each alone.

; changes: rotate
define void @tests_first(ptr addrspace(1) %p, i32 %n) {
entry: br label %head
head: %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %end
body: store volatile i32 %i, ptr addrspace(1) %p
  %next = add i32 %i, 1
  br label %head
end: ret void
}

; changes: unroll
; 3: store
define void @three_times(ptr addrspace(1) %p) {
entry: br label %loop
loop: %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr addrspace(1) %p
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 3
  br i1 %more, label %loop, label %end
end: ret void
}

; changes: hoist
define void @invariant_load(ptr addrspace(1) %p, ptr addrspace(3) %q, i32 %n) {
entry: br label %loop
loop: %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %step = load i32, ptr addrspace(1) %p
  store i32 %i, ptr addrspace(3) %q
  %next = add i32 %i, %step
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %end
end: ret void
}

; changes: reduce-strength
; has: phi ptr
define void @strided(ptr addrspace(1) %p, i64 %stride, i64 %n) {
entry: br label %loop
loop: %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %index = mul i64 %i, %stride
  %at = getelementptr i32, ptr addrspace(1) %p, i64 %index
  store i32 0, ptr addrspace(1) %at
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %end
end: ret void
}
