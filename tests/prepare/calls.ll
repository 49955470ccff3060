; stop-after: shape-cfg

; Only recursive and noinline functions are still called, and an unneeded body is dropped.
; 0: call i32 @plain
; 2: call i32 @recursive
; 1: call i32 @kept
; 3: define
define internal i32 @plain(i32 %x) { %r = call i32 @kept(i32 %x)
  ret i32 %r }
define internal i32 @kept(i32 %x) noinline { ret i32 %x }
define internal i32 @recursive(i32 %x) { %r = call i32 @recursive(i32 %x)
  ret i32 %r }
define i32 @caller(i32 %x) {
  %a = call i32 @plain(i32 %x)
  %b = call i32 @recursive(i32 %a)
  ret i32 %b
}

; Only the callee that may differ between lanes needs a loop.
; 1: readfirstlane
define void @indirect(ptr %divergent, ptr inreg %uniform) {
  call void %divergent()
  call void %uniform()
  ret void
}
