# glibc 2.29 is the first that can start a program in another folder.
c_stdlib:
  - if: linux
    then: sysroot
    else: macosx_deployment_target
c_stdlib_version:
  - if: linux
    then: "2.34"
    else: "13.3"
cxx_compiler:
  - if: linux
    then: gxx
    else: clangxx
cxx_compiler_version:
  - if: linux
    then: "13"
    else: "19"
