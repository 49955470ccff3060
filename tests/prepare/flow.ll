; stop-after: shape-cfg

; Consecutive cases are one range, and a default that cannot happen needs no test.
; 1: icmp ule i32
; 1: icmp
define i32 @ranges(i32 %x) {
  switch i32 %x, label %never [ i32 0, label %a  i32 1, label %b  i32 2, label %b  i32 3, label %b ]
never: unreachable
a: ret i32 5
b: ret i32 6
}

; A cycle with two entries gets one header, and no block is copied.
; 1: store i32 1
; 1: store i32 2
define void @irreducible(i1 %c, i1 %d, ptr addrspace(1) %p) {
  br i1 %c, label %a, label %b
a: store i32 1, ptr addrspace(1) %p
  br label %b
b: store i32 2, ptr addrspace(1) %p
  br i1 %d, label %a, label %end
end: ret void
}

; A value that leaves two loops, one after the other, passes through a phi for each.
; 2: phi i32
define i32 @closed(i1 %c, i1 %d, ptr addrspace(1) %p) {
  br label %outer
outer: br label %inner
inner: %x = load volatile i32, ptr addrspace(1) %p
  br i1 %c, label %inner, label %latch
latch: br i1 %d, label %outer, label %end
end: ret i32 %x
}

; Folding a branch decides the next.
; 0: br
; 1: ret i32 7
define i32 @constants() {
entry: br i1 true, label %m, label %other
other: br label %m
m: %x = phi i32 [ 1, %entry ], [ 2, %other ]
  %c = icmp eq i32 %x, 1
  br i1 %c, label %yes, label %no
yes: ret i32 7
no: ret i32 8
}
