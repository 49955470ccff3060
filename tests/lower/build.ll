; Building the DAG, and the improvements that are made on the way.

; passes: build
define i8 @narrow_integers_are_widened(i8 %a, i8 %b) {
  %r = lshr i8 %a, %b
  ret i8 %r
}

; passes: build
define <2 x i32> @vectors_are_split(<2 x i32> %a, <2 x i32> %b) {
  %r = add <2 x i32> %a, %b
  ret <2 x i32> %r
}

; A counter that steps by four has no low bits to mask.
; changes: bound-counters
; lacks: and.i32
define void @counter(ptr addrspace(3) %p) {
entry: br label %loop
loop: %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %low = and i32 %i, 3
  store volatile i32 %low, ptr addrspace(3) %p
  %next = add nuw nsw i32 %i, 4
  %more = icmp ult i32 %next, 400
  br i1 %more, label %loop, label %end
end: ret void
}

; passes: combine select remove-dead-code
; changes: split-indices
; has: offset=12
define i32 @constant_in_an_index(ptr addrspace(1) %p, i32 %i) {
  %sum = add nsw i32 %i, 3
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %sum
  %r = load i32, ptr addrspace(1) %at
  ret i32 %r
}

; Without `nsw` the sum may wrap before it is extended.
; passes: combine select remove-dead-code
; keeps: split-indices
define i32 @index_that_may_wrap(ptr addrspace(1) %p, i32 %i) {
  %sum = add i32 %i, 3
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %sum
  %r = load i32, ptr addrspace(1) %at
  ret i32 %r
}

; The sum may wrap, but not by a constant that fits into the low zeros of the rest.
; passes: split-indices combine select remove-dead-code
; changes: regroup-indices
; has: offset=20
define i32 @below_the_carries(ptr addrspace(1) %p, i32 %i) {
  %row = mul i32 %i, 48
  %near = add i32 %row, 53
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %near
  %r = load i32, ptr addrspace(1) %at
  ret i32 %r
}

; changes: gate-loads
define float @negated_after_the_join(i1 %c, ptr addrspace(1) %p) {
entry: br i1 %c, label %arm, label %join
arm: %x = load float, ptr addrspace(1) %p
  %y = fneg float %x
  br label %join
join: %r = phi float [ 0.0, %entry ], [ %y, %arm ]
  ret float %r
}
