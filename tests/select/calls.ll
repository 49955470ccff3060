; A call that ends a function becomes a jump, unless it may use the function's frame.

; lacks: s_swappc
define i32 @callee(i32 %a) noinline { ret i32 %a }
define i32 @tail(i32 %a) {
  %r = tail call i32 @callee(i32 %a)
  ret i32 %r
}

; has: s_swappc
define i32 @callee(i32 %a) noinline { ret i32 %a }
define i32 @not_without_the_mark(i32 %a) {
  %r = call i32 @callee(i32 %a)
  ret i32 %r
}
