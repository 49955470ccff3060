; Which 64-bit constants become literals.

; lacks: 0xffff0000, v[
define i1 @no_literal_is_sign_extended(i64 %a) {
  %r = icmp sge i64 %a, -65536
  ret i1 %r
}

; has: 0x10000, v[
define i1 @positive_wide_literal(i64 %a) {
  %r = icmp sge i64 %a, 65536
  ret i1 %r
}
