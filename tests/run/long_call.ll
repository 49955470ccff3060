; processors: gfx900 gfx1100 gfx1010 gfx701

; Five waves leave gfx900 48 VGPRs, and every argument is still needed after the call.

define i32 @ends(i32 %a0, i32 %a1, i32 %a2, i32 %a3, i32 %a4, i32 %a5, i32 %a6, i32 %a7, i32 %a8, i32 %a9, i32 %a10, i32 %a11, i32 %a12, i32 %a13, i32 %a14, i32 %a15, i32 %a16, i32 %a17, i32 %a18, i32 %a19, i32 %a20, i32 %a21, i32 %a22, i32 %a23, i32 %a24, i32 %a25, i32 %a26, i32 %a27, i32 %a28, i32 %a29, i32 %a30) noinline {
  %sum = add i32 %a0, %a30
  ret i32 %sum
}

; launch: 1
; out: i32 495
define amdgpu_kernel void @all_outlive_the_call(ptr addrspace(1) %out) "amdgpu-waves-per-eu"="5" {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %lanes = insertelement <31 x i32> poison, i32 %lane, i32 0
  %zeros = shufflevector <31 x i32> %lanes, <31 x i32> poison, <31 x i32> zeroinitializer
  %steps = call <31 x i32> @llvm.stepvector.v31i32()
  %all = xor <31 x i32> %zeros, %steps
  %a0 = extractelement <31 x i32> %all, i32 0
  %a1 = extractelement <31 x i32> %all, i32 1
  %a2 = extractelement <31 x i32> %all, i32 2
  %a3 = extractelement <31 x i32> %all, i32 3
  %a4 = extractelement <31 x i32> %all, i32 4
  %a5 = extractelement <31 x i32> %all, i32 5
  %a6 = extractelement <31 x i32> %all, i32 6
  %a7 = extractelement <31 x i32> %all, i32 7
  %a8 = extractelement <31 x i32> %all, i32 8
  %a9 = extractelement <31 x i32> %all, i32 9
  %a10 = extractelement <31 x i32> %all, i32 10
  %a11 = extractelement <31 x i32> %all, i32 11
  %a12 = extractelement <31 x i32> %all, i32 12
  %a13 = extractelement <31 x i32> %all, i32 13
  %a14 = extractelement <31 x i32> %all, i32 14
  %a15 = extractelement <31 x i32> %all, i32 15
  %a16 = extractelement <31 x i32> %all, i32 16
  %a17 = extractelement <31 x i32> %all, i32 17
  %a18 = extractelement <31 x i32> %all, i32 18
  %a19 = extractelement <31 x i32> %all, i32 19
  %a20 = extractelement <31 x i32> %all, i32 20
  %a21 = extractelement <31 x i32> %all, i32 21
  %a22 = extractelement <31 x i32> %all, i32 22
  %a23 = extractelement <31 x i32> %all, i32 23
  %a24 = extractelement <31 x i32> %all, i32 24
  %a25 = extractelement <31 x i32> %all, i32 25
  %a26 = extractelement <31 x i32> %all, i32 26
  %a27 = extractelement <31 x i32> %all, i32 27
  %a28 = extractelement <31 x i32> %all, i32 28
  %a29 = extractelement <31 x i32> %all, i32 29
  %a30 = extractelement <31 x i32> %all, i32 30
  %ends = call i32 @ends(i32 %a0, i32 %a1, i32 %a2, i32 %a3, i32 %a4, i32 %a5, i32 %a6, i32 %a7, i32 %a8, i32 %a9, i32 %a10, i32 %a11, i32 %a12, i32 %a13, i32 %a14, i32 %a15, i32 %a16, i32 %a17, i32 %a18, i32 %a19, i32 %a20, i32 %a21, i32 %a22, i32 %a23, i32 %a24, i32 %a25, i32 %a26, i32 %a27, i32 %a28, i32 %a29, i32 %a30)
  %total = call i32 @llvm.vector.reduce.add.v31i32(<31 x i32> %all)
  %sum = add i32 %total, %ends
  store i32 %sum, ptr addrspace(1) %out
  ret void
}
