! Open MPI's type of 16 bytes for real(10) is summed as extended precision, on our window too.
program extended_real
  use, intrinsic :: iso_c_binding, only: c_ptr, c_f_pointer
  use mpi
  implicit none
  integer(MPI_ADDRESS_KIND), parameter :: bytes = 48, start = 0
  integer, parameter :: extended = selected_real_kind(18)
  real(extended), pointer, volatile :: totals(:)
  real(extended) :: terms(3)
  type(c_ptr) :: base
  integer :: code, rank, win, matched

  ! scenario: sum
  ! run: ranks=2 mpi=openmpi
  ! skip: openmpi5: it gets these sums wrong itself
  call MPI_Init(code)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, code)
  call MPI_Type_match_size(MPI_TYPECLASS_REAL, 16, matched, code)
  call MPI_Win_allocate_shared(bytes, 16, MPI_INFO_NULL, MPI_COMM_WORLD, base, win, code)
  call c_f_pointer(base, totals, [3])
  totals = 0.25_extended
  terms = [1, 2, 3] * (rank + 1)
  call MPI_Win_fence(0, win, code)
  call MPI_Accumulate(terms, 3, matched, 1, start, 3, matched, MPI_SUM, win, code)
  call MPI_Win_fence(0, win, code)
  if (rank == 1 .and. any(totals /= [3.25, 6.25, 9.25])) error stop 'the sums are wrong'
  call MPI_Win_free(win, code)
  call MPI_Finalize(code)
end program
