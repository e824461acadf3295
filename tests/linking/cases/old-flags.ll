; FILE old.ll
!llvm.module.flags = !{!0, !1, !2, !3, !4, !5, !6, !7}
!0 = !{i32 7, !"PIC Level", i32 2}
!1 = !{i32 1, !"PIE Level", i32 1}
!2 = !{i32 1, !"branch-target-enforcement", i32 1}
!3 = !{i32 1, !"sign-return-address-all", i32 1}
!4 = !{i32 1, !"amdgpu_code_object_version", i32 500}
!5 = !{i32 1, !"Objective-C Image Info Version", i32 0}
!6 = !{i32 1, !"Objective-C Image Info Section", !"__DATA, __info"}
!7 = !{i32 4, !"Objective-C Garbage Collection", i32 84018944}
; FILE new.ll
!llvm.module.flags = !{!0, !1, !2, !3, !4, !5, !6, !7}
!0 = !{i32 8, !"PIC Level", i32 1}
!1 = !{i32 7, !"PIE Level", i32 2}
!2 = !{i32 8, !"branch-target-enforcement", i32 0}
!3 = !{i32 8, !"sign-return-address-all", i32 1}
!4 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!5 = !{i32 1, !"Objective-C Class Properties", i32 64}
!6 = !{i32 1, !"Objective-C Image Info Section", !"__DATA,__info"}
!7 = !{i32 1, !"Objective-C Garbage Collection", i8 0}
; HAS !{i32 8, !"PIC Level", i32 1}
; HAS !{i32 7, !"PIE Level", i32 2}
; HAS !{i32 8, !"branch-target-enforcement", i32 0}
; HAS !{i32 4, !"Objective-C Class Properties", i32 0}
; HAS !{i32 1, !"Swift ABI Version", i32 7}
; HAS !{i32 1, !"Swift Major Version", i8 5}
; HAS !{i32 1, !"Swift Minor Version", i8 2}
; LACKS amdgpu
