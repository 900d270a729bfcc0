! Mistakes that only Fortran allows, each followed by what its hint says.
program hints
  implicit none
  include 'mpif.h'
  character(len=32) :: scenario
  integer :: rank, win, ierr
  integer, save :: token(1) = 7

  call get_command_argument(1, scenario)
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  if (scenario == 'default_integer') call default_integer()
  if (scenario == 'window_on_a_section') call window_on_a_section()
  if (scenario == 'put_from_a_section') call put_from_a_section()
  call MPI_Finalize(ierr)

contains

  ! scenario: default_integer
  ! run: halt
  subroutine default_integer()
    integer, save :: cells(16) = 0, slot(2) = [3, 1]
    call MPI_Win_create(cells, 64_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, ierr)
    call MPI_Win_fence(0, win, ierr)
    call put_at(transfer([3_MPI_ADDRESS_KIND], slot))
    call MPI_Win_fence(0, win, ierr)
    call put_at(slot)
  end subroutine

  subroutine put_at(displacement)
    integer :: displacement(2)
    ! expect: error out-of-bounds hint="INTEGER(KIND=MPI_ADDRESS_KIND)"
    call MPI_Put(token, 1, MPI_INTEGER, 1 - rank, displacement, 1, MPI_INTEGER, win, ierr)
  end subroutine

  ! scenario: window_on_a_section
  subroutine window_on_a_section()
    integer, allocatable :: grid(:, :)
    integer :: rows
    rows = 3 + command_argument_count()
    allocate(grid(rows + 2, 100), source=0)
    ! expect: error win-memory-freed hint="temporary copy of an array section"
    call MPI_Win_create(grid(1:rows, :), 1600_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, ierr)
    call MPI_Win_free(win, ierr)
    call MPI_Win_create(grid, 1600_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, ierr)
    call MPI_Win_free(win, ierr)
  end subroutine

  ! scenario: put_from_a_section
  ! run: checks=races
  subroutine put_from_a_section()
    integer, save :: cells(64) = 0, slot(2) = 0
    integer, allocatable :: grid(:, :), row(:)
    allocate(grid(3, 63 + command_argument_count()), source=5)
    call MPI_Win_create(cells, 256_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, ierr)
    call MPI_Win_fence(0, win, ierr)
    ! expect: error origin-buffer-modified hint="the compiler passes a temporary copy"
    call MPI_Put(grid(2, :), 64, MPI_INTEGER, 1 - rank, slot, 64, MPI_INTEGER, win, ierr)
    call MPI_Win_fence(0, win, ierr)
    row = grid(2, :)
    call MPI_Put(row, 64, MPI_INTEGER, 1 - rank, slot, 64, MPI_INTEGER, win, ierr)
    call MPI_Win_fence(0, win, ierr)
    call MPI_Win_free(win, ierr)
  end subroutine
end program
