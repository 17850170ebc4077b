# The package brings a compiler, so a model builds where the system has none. Make it with scripts/make-conda-package.
package:
  name: admb-cl
  version: 0.1.0

source:
  path: ../..

build:
  script:
    # A model's program must not need the environment's C++ library, which is newer than most systems'.
    - cmake -S . -B build-conda -G Ninja $CMAKE_ARGS -DCMAKE_INSTALL_PREFIX=$PREFIX
      -DADMB_TESTS=OFF -DADMB_MPI=OFF -DADMB_STATIC_RUNTIME=ON
    - cmake --build build-conda --parallel $CPU_COUNT
    - cmake --install build-conda --strip

requirements:
  build:
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake >=3.21
    - ninja
  host:
    - clblast
    - clhpp
    - eigen >=3.4
    - fast_float
    - fmt >=9
    - libboost-headers
    - nlohmann_json
    - opencl-headers
  # Only their headers are used.
  ignore_run_exports:
    from_package:
      - clblast
      - fmt
  # The library is an archive of objects, so a model needs the compiler and the C library that made it, or later ones.
  run:
    - if: linux
      then:
        - gxx >=${{ cxx_compiler_version }}
        - sysroot_${{ target_platform }} ${{ c_stdlib_version }}.*
      else:
        - clangxx >=${{ cxx_compiler_version }}

tests:
  - script:
      - cp $PREFIX/share/admb-cl/models/negbin/negbin.* .
      - admb negbin
      - ./negbin
      - test -s negbin.std

about:
  summary: Statistical models by automatic differentiation, compatible with AD Model Builder
  description: It builds and fits ADMB's templates. It is independent of the ADMB Foundation.
  license: BSD-3-Clause
  license_file: LICENSE
