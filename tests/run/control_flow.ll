; Lanes part and meet again, and each keeps its own values.

; The counter is uniform inside the loop, but each lane sees the value at which it left.
; launch: 4
; in: i32 3 1 4 2
; out: i32 30 10 40 20
define amdgpu_kernel void @uniform_value_leaves_a_divergent_loop(ptr addrspace(1) %in, ptr addrspace(1) %out) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %lane
  %trips = load i32, ptr addrspace(1) %from
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %tens = mul i32 %next, 10
  %more = icmp ult i32 %next, %trips
  br i1 %more, label %loop, label %exit
exit:
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %tens, ptr addrspace(1) %to
  ret void
}

; Collatz steps to 1, or -1 once the value passes 50; the flag is a lane mask that leaves the loop.
; launch: 5
; in: i32 1 2 3 7 6
; out: i32 0 1 7 -1 8
define amdgpu_kernel void @two_exits_and_a_mask(ptr addrspace(1) %in, ptr addrspace(1) %out) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %lane
  %start = load i32, ptr addrspace(1) %from
  br label %head
head:
  %n = phi i32 [ %start, %entry ], [ %next, %latch ]
  %steps = phi i32 [ 0, %entry ], [ %counted, %latch ]
  %is.one = icmp eq i32 %n, 1
  br i1 %is.one, label %exit, label %step
step:
  %is.odd = trunc i32 %n to i1
  br i1 %is.odd, label %odd, label %even
odd:
  %tripled = mul i32 %n, 3
  %raised = add i32 %tripled, 1
  %is.large = icmp ugt i32 %raised, 50
  br i1 %is.large, label %exit, label %latch
even:
  %halved = lshr i32 %n, 1
  br label %latch
latch:
  %next = phi i32 [ %raised, %odd ], [ %halved, %even ]
  %counted = add i32 %steps, 1
  br label %head
exit:
  %gave.up = phi i1 [ false, %head ], [ true, %odd ]
  %result = select i1 %gave.up, i32 -1, i32 %steps
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %result, ptr addrspace(1) %to
  ret void
}

; Even lanes enter the cycle by adding 3, odd ones by doubling; all stop at 10 or more.
; launch: 4
; out: i32 18 10 10 18
define amdgpu_kernel void @irreducible(ptr addrspace(1) %out) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %is.odd = trunc i32 %lane to i1
  br i1 %is.odd, label %double, label %add
add:
  %a = phi i32 [ %lane, %entry ], [ %doubled, %double ]
  %added = add i32 %a, 3
  %add.done = icmp uge i32 %added, 10
  br i1 %add.done, label %exit, label %double
double:
  %d = phi i32 [ %lane, %entry ], [ %added, %add ]
  %doubled = shl i32 %d, 1
  %double.done = icmp uge i32 %doubled, 10
  br i1 %double.done, label %exit, label %add
exit:
  %result = phi i32 [ %added, %add ], [ %doubled, %double ]
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %result, ptr addrspace(1) %to
  ret void
}

; A uniform branch under a divergent one skips a block at which other lanes wait.
; launch: 4
; value: i32 0
; out: i32 7 7 2 2
; launch: 4
; value: i32 1
; out: i32 1 1 2 2
define amdgpu_kernel void @uniform_branch_past_waiting_lanes(i32 %flag, ptr addrspace(1) %out) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %is.low = icmp ult i32 %lane, 2
  br i1 %is.low, label %low, label %shared
low:
  %is.set = icmp ne i32 %flag, 0
  br i1 %is.set, label %shared, label %exit
shared:
  %way = phi i32 [ 2, %entry ], [ 1, %low ]
  br label %exit
exit:
  %result = phi i32 [ 7, %low ], [ %way, %shared ]
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %result, ptr addrspace(1) %to
  ret void
}

; What follows a gated load is done after the join, to the constant of the other lanes too.
; launch: 2
; in: i32 0x3f80c000
; out: i32 0xbf80c000 0x3f80 0xc0000000 0x40000000 0 0
define amdgpu_kernel void @gated_load(ptr addrspace(1) %in, ptr addrspace(1) %out) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %is.first = icmp eq i32 %lane, 0
  br i1 %is.first, label %gate, label %join
gate:
  %word = load i32, ptr addrspace(1) %in
  %float = bitcast i32 %word to float
  %negated = fneg float %float
  %high = lshr i32 %word, 16
  %low = trunc i32 %word to i16
  %half = bitcast i16 %low to half
  %wide = fpext half %half to float
  br label %join
join:
  %a = phi float [ %negated, %gate ], [ 2.0, %entry ]
  %b = phi i32 [ %high, %gate ], [ 0, %entry ]
  %c = phi float [ %wide, %gate ], [ 0.0, %entry ]
  %to.a = getelementptr [3 x i32], ptr addrspace(1) %out, i32 %lane, i32 0
  %to.b = getelementptr [3 x i32], ptr addrspace(1) %out, i32 %lane, i32 1
  %to.c = getelementptr [3 x i32], ptr addrspace(1) %out, i32 %lane, i32 2
  store float %a, ptr addrspace(1) %to.a
  store i32 %b, ptr addrspace(1) %to.b
  store float %c, ptr addrspace(1) %to.c
  ret void
}
