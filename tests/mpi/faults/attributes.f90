! Fortran reads attributes by a way of its own.
! scenario: unaligned_base
! run: ranks=2
program attributes
  use mpi
  implicit none
  integer, target, save :: cells(8) = 0
  integer :: win, error, rank, value = 7
  integer(kind=mpi_address_kind) :: bytes = 12, zero = 0, attribute, address
  logical :: found

  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  call mpi_win_create(cells(2), bytes, 4, mpi_info_null, mpi_comm_world, win, error)
  call mpi_get_address(cells(2), address, error)
  call mpi_win_get_attr(win, mpi_win_base, attribute, found, error)
  if (attribute /= address) error stop 'base'
  call mpi_win_get_attr(win, mpi_win_size, attribute, found, error)
  if (attribute /= bytes) error stop 'size'
  call mpi_win_get_attr(win, mpi_win_disp_unit, attribute, found, error)
  if (attribute /= 4) error stop 'unit'
  call mpi_win_fence(0, win, error)
  call mpi_put(value, 1, mpi_integer, 1 - rank, zero, 1, mpi_integer, win, error)
  call mpi_win_fence(0, win, error)
  call mpi_win_free(win, error)
  if (any(cells(1:3) /= [0, 7, 0])) error stop 'data'
  call mpi_finalize(error)
end program
