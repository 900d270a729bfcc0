! Post and start, locks and a refusal on a shared window, with `use mpi`.
! run: ranks=2
! run: ranks=4 hosts=2
program shared_through_use_mpi
  use, intrinsic :: iso_c_binding, only: c_null_ptr, c_f_pointer
  use mpi
  implicit none
  integer(MPI_ADDRESS_KIND), parameter :: bytes = 16, best = 0, flag = 2, beyond = 4
  integer(MPI_ADDRESS_KIND) :: base
  integer, pointer, volatile :: cells(:)
  integer, volatile :: offer(2), old
  integer :: win, everyone, rank, ranks, code, refusal, class

  call MPI_Init(code)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, code)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, code)
  call MPI_Comm_group(MPI_COMM_WORLD, everyone, code)
  ! expect: note shared-not-shareable repaired across-hosts
  call MPI_Win_allocate_shared(bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, win, code)
  call c_f_pointer(transfer(base, c_null_ptr), cells, [4])
  cells = 0

  offer = [10 + rank, rank]
  call MPI_Win_post(everyone, 0, win, code)
  call MPI_Win_start(everyone, 0, win, code)
  call MPI_Accumulate(offer, 1, MPI_2INTEGER, 0, best, 1, MPI_2INTEGER, MPI_MAXLOC, win, code)
  call MPI_Win_complete(win, code)
  call MPI_Win_wait(win, code)
  if (rank == 0 .and. any(cells /= [9 + ranks, ranks - 1, 0, 0])) error stop 'the maximum is wrong'
  call MPI_Barrier(MPI_COMM_WORLD, code)

  call MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN, code)
  call MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win, code)
  call MPI_Compare_and_swap(offer(1), 0, old, MPI_INTEGER, 1, flag, win, code)
  ! expect: error out-of-bounds
  call MPI_Put(offer, 1, MPI_INTEGER, 1, beyond, 1, MPI_INTEGER, win, refusal)
  call MPI_Win_unlock(1, win, code)
  call MPI_Error_class(refusal, class, code)
  if (class /= MPI_ERR_RMA_RANGE) error stop 'the put was not refused'
  old = merge(1, 0, old == 0)
  call MPI_Allreduce(MPI_IN_PLACE, old, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, code)
  if (old /= 1) error stop 'the swap did not have one winner'
  call MPI_Win_free(win, code)
  call MPI_Finalize(code)
end program
