; Moves and copies that go to an earlier block.

; changes: hoist-moves
define void @stored_constant(ptr addrspace(3) %p, i32 inreg %n) {
entry: br label %loop
loop: %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 77, ptr addrspace(3) %p
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %end
end: ret void
}

; changes: hoist-edge-copies
define i32 @source_outlives_the_phi(i32 inreg %n, i32 %x, ptr addrspace(3) %p) {
entry: %c = icmp eq i32 %n, 0
  br i1 %c, label %arm, label %join
arm: %y = load i32, ptr addrspace(3) %p
  br label %join
join: %z = phi i32 [ %x, %entry ], [ %y, %arm ]
  %r = xor i32 %z, %x
  ret i32 %r
}
