# rattler-build build --recipe packaging/conda [--variant mpi=openmpi]
#
# conda-forge has neither uthash nor libiberty. EXTRA_PREFIX names a folder that has those two and
# nothing else; docs/install.md says how to fill it.
package:
  name: rmaguard
  version: 0.1.0

source:
  path: ../..

build:
  script:
    env:
      EXTRA_PREFIX: ${{ env.get("EXTRA_PREFIX") }}
    content:
      - >-
        cmake $CMAKE_ARGS -S . -B conda-build -DCMAKE_BUILD_TYPE=RelWithDebInfo
        -DCMAKE_INSTALL_PREFIX="$PREFIX" -DRMAGUARD_TESTS=OFF -DRMAGUARD_MPICC="$PREFIX/bin/mpicc"
        -DCMAKE_PREFIX_PATH="$PREFIX;$EXTRA_PREFIX" -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=BOTH
        -DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=BOTH
      - cmake --build conda-build --parallel "$CPU_COUNT"
      - cmake --install conda-build

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ stdlib("c") }}
    - cmake >=3.18
    - make
  host:
    - ${{ mpi }}
    - elfutils
    - jansson
    - libcapstone
    - libunwind

tests:
  - script:
      - rmaguard --version
      - rmaguard explain race-rma

about:
  summary: Checks and repairs MPI one-sided communication in unmodified programs
