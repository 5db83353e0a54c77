__global__ void half_turns(double *x)
{
    *x = cospi(*x) + rsqrt(*x);
}
