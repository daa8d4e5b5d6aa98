# cmake -B out -DCMAKE_PREFIX_PATH=~/.local && cmake --build out && out/sgemm
# The prefix is where twinbench is installed. For cuBLAS too, add -DWITH_CUBLAS=ON.
cmake_minimum_required(VERSION 3.17)
project(sgemm C)

find_package(twinbench 0.3 REQUIRED)
find_package(OpenCL REQUIRED)
find_package(CLBlast REQUIRED)
add_executable(sgemm sgemm.c)
target_link_libraries(sgemm PRIVATE twinbench::twinbench clblast OpenCL::OpenCL)

option(WITH_CUBLAS "Time cuBLAS too, which needs an NVIDIA GPU" OFF)
if(WITH_CUBLAS)
  find_package(CUDAToolkit REQUIRED)
  target_compile_definitions(sgemm PRIVATE WITH_CUBLAS)
  target_link_libraries(sgemm PRIVATE CUDA::cublas CUDA::cudart)
endif()
