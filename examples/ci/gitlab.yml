# Add to .gitlab-ci.yml, and set the CI/CD variable URL_OF_RMAGUARD to where rmaguard can be cloned
# from. Change the lines under "script".
rmaguard:
  image: debian:12
  timeout: 30 minutes
  before_script:
    - apt-get update
    - apt-get install -y git cmake make g++ mpich libmpich-dev
      libunwind-dev libdw-dev libiberty-dev libjansson-dev uthash-dev
    - git clone --depth 1 "${URL_OF_RMAGUARD:?set this variable}" /opt/rmaguard
    - cmake -S /opt/rmaguard -B /opt/rmaguard/build -DRMAGUARD_TESTS=OFF
    - cmake --build /opt/rmaguard/build --parallel "$(nproc)"
    - cmake --install /opt/rmaguard/build
  script:
    - cmake -S . -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo -DRMAGUARD_WRAP_TESTS=OFF
    - cmake --build build --parallel "$(nproc)"
    - rmaguard run --enforce --out reports -- ctest --test-dir build --output-on-failure
  after_script:
    - rmaguard report --format junit --source-root "$CI_PROJECT_DIR" reports >rmaguard.xml
    - rmaguard report --format html --source-root "$CI_PROJECT_DIR" reports >rmaguard.html
  artifacts:
    when: always
    paths: [rmaguard.html]
    reports:
      junit: rmaguard.xml
