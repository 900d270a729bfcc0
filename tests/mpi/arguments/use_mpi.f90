! Datatypes that are made, committed and freed in Fortran are known like those of C.
program arguments_through_use_mpi
  use mpi
  implicit none
  integer(MPI_ADDRESS_KIND), parameter :: bytes = 32, first = 0, fifth = 4, sixth = 5, seventh = 6
  integer :: whole(2) = [1, 2]
  real :: reals(2) = 0
  integer :: win, code, rank, peer, strided, stale, twice
  integer(MPI_ADDRESS_KIND) :: base

  call MPI_Init(code)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, code)
  peer = 1 - rank
  call MPI_Win_allocate(bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, win, code)
  call MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN, code)
  call MPI_Type_vector(2, 1, 2, MPI_INTEGER, strided, code)
  call MPI_Type_vector(2, 1, 0, MPI_INTEGER, twice, code)
  call MPI_Type_commit(twice, code)
  call MPI_Win_lock_all(0, win, code)

  ! expect: error type-invalid
  call MPI_Put(whole, 2, MPI_INTEGER, peer, first, 1, strided, win, code)
  call raised(MPI_ERR_TYPE)
  call MPI_Type_commit(strided, code)
  call MPI_Put(whole, 2, MPI_INTEGER, peer, sixth, 1, strided, win, code)
  call raised(MPI_SUCCESS)
  ! expect: error out-of-bounds call=MPI_Put ranks=0,1
  call MPI_Put(whole, 2, MPI_INTEGER, peer, seventh, 1, strided, win, code)
  call raised(MPI_ERR_RMA_RANGE)
  ! expect: error type-truncation
  call MPI_Put(whole, 2, MPI_INTEGER, peer, first, 1, MPI_INTEGER, win, code)
  call raised(MPI_ERR_TRUNCATE)
  ! expect: error type-mismatch
  call MPI_Get(reals, 2, MPI_REAL, peer, first, 1, strided, win, code)
  ! expect: error type-overlap
  call MPI_Put(whole, 2, MPI_INTEGER, peer, fifth, 1, twice, win, code)
  call MPI_Win_flush_all(win, code)

  stale = strided
  call MPI_Type_free(strided, code)
  ! expect: error type-invalid
  call MPI_Put(whole, 2, MPI_INTEGER, peer, first, 1, stale, win, code)
  call raised(MPI_ERR_TYPE)

  call MPI_Win_unlock_all(win, code)
  call MPI_Type_free(twice, code)
  call MPI_Win_free(win, code)
  call MPI_Finalize(code)

contains
  subroutine raised(wanted)
    integer, intent(in) :: wanted
    integer :: class, ignored
    call MPI_Error_class(code, class, ignored)
    if (class /= wanted) error stop 'the call returned another error class'
  end subroutine
end program
