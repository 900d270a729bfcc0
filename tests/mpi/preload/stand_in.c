/* A library that matters only for the name it is copied to. */
const int stand_in = 1;
