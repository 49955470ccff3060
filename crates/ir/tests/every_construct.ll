; One of everything that the reader keeps, in several spellings.
source_filename = "every\5Cconstruct"
target triple = "amdgcn-amd-amdhsa"

%outer = type { %inner, %outer*, <{ i8, i32 }> }
%inner = type { i16, [2 x float] }

@table = internal unnamed_addr addrspace(4) constant { ptr, [3 x i8], i256 } { ptr @"later one", [3 x i8] c"a\00b", i256 -2 }, align 32
@shared = addrspace(3) global [8 x half] poison
@dynamic = external addrspace(3) global [0 x i8], align 16
@llvm.used = appending global [1 x ptr] [ptr @"later one"], section "llvm.metadata"

define protected amdgpu_kernel void @kernel(ptr addrspace(1) noalias noundef align 16 %out, i32 range(i32 0, 9) %n, float* %typed) #0 !reqd_work_group_size !1 {
  %slot = alloca %outer, align 8, addrspace(5)
  %field = getelementptr inbounds nuw %outer, ptr addrspace(5) %slot, i32 0, i32 0, i32 1, i32 %n
  %1 = load volatile float, ptr addrspace(5) %field, align 4, !tbaa !9, !nontemporal !{i32 1}
    #dbg_value(float %1, !9, !DIExpression(DW_OP_plus_uconst, 4), !9)
  %2 = fdiv nnan arcp float %1, f0x3FB8AA3B, !fpmath !2
  %id = tail call range(i32 0, 64) i32 @llvm.amdgcn.workitem.id.x()
  switch i32 %id, label %loop [ i32 1, label %done
                                i32 -7, label %done ]
loop:
  %i = phi i32 [ 0, %0 ], [ %next, %loop ]
  %next = add nuw nsw i32 %i, 1
  %old = atomicrmw fadd ptr addrspace(1) %out, float %2 syncscope("agent-one-as") acq_rel, align 4, !amdgpu.no.remote.memory !{}
  %pair = cmpxchg weak ptr addrspace(3) getelementptr (half, ptr addrspace(3) @shared, i32 2), i32 %i, i32 %next seq_cst monotonic
  %again = extractvalue { i32, i1 } %pair, 1
  fence syncscope("workgroup") release, !mmra !3
  br i1 %again, label %loop, label %done
done:
  %v = shufflevector <2 x bfloat> splat (bfloat -inf), <2 x bfloat> zeroinitializer, <3 x i32> <i32 3, i32 poison, i32 0>
  %r = call fastcc signext i8 @"later one"(ptr addrspace(5) byval(%inner) %slot)
  %s = call i32 asm sideeffect "s_mov_b32 $0, 1", "=s,~{vcc}"()
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) align 16 %out, float* %typed, i64 4, i1 false)
  ret void
}

define internal fastcc signext i8 @"later one"(ptr addrspace(5) byval(%inner) %0) noinline {
  unreachable
}

attributes #0 = { nounwind memory(argmem: write) "amdgpu-flat-work-group-size"="1,64" "amdgpu-waves-per-eu"="2" "denormal-fp-math-f32"="preserve-sign,preserve-sign" "unheard-of" }

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!1 = !{i32 64, i32 1, i32 1}
!2 = !{float 2.5}
!3 = !{!"amdgpu-synchronize-as", !"local"}
!9 = distinct !DILocation(line: 1, scope: !9)
