! Fortran releases an allocatable array when told to, and when it goes out of scope.
program releases
  use mpi_f08
  implicit none
  integer(MPI_ADDRESS_KIND), parameter :: bytes = 256
  integer, allocatable :: field(:), other(:)
  type(MPI_Win) :: win
  character(32) :: scenario

  call get_command_argument(1, scenario)
  call MPI_Init()
  allocate(field(64), other(64))
  select case (scenario)
  case ('before_the_free')
    ! scenario: before_the_free
    call MPI_Win_create(field, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win) ! site: made
    deallocate(field) ! expect: error win-memory-freed window=made
    call MPI_Win_free(win)
  case ('after_the_free')
    ! scenario: after_the_free
    call MPI_Win_create(field, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win)
    deallocate(other)
    call MPI_Win_free(win)
    deallocate(field)
  case ('array_section')
    ! scenario: array_section
    call MPI_Win_create(field, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win)
    call MPI_Win_fence(0, win)
    ! expect: error result-buffer-accessed hint="temporary copy"
    call fetch(other(1:size(other):2), size(other) / 2)
    call MPI_Win_fence(0, win)
    call MPI_Win_free(win)
  case ('out_of_scope')
    ! scenario: out_of_scope
    ! expect: error win-memory-freed anywhere window=made
    call expose_a_local()
    call MPI_Win_free(win)
  case default
    error stop 'no such scenario'
  end select
  call MPI_Finalize()

contains
  ! Compilers differ in which line of it they give to the release.
  subroutine expose_a_local()
    integer, allocatable :: local(:)
    allocate(local(64))
    call MPI_Win_create(local, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win) ! site: made
  end subroutine

  subroutine fetch(row, length)
    integer, intent(in) :: length
    integer :: row(length)
    call MPI_Get(row, length, MPI_INTEGER, 0, 0_MPI_ADDRESS_KIND, length, MPI_INTEGER, win)
  end subroutine
end program
