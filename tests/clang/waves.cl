// Needs OpenCL's built-in functions from a device library.
__kernel void waves(__global float *out) {
  float x = __builtin_amdgcn_workitem_id_x() + 1;
  out[__builtin_amdgcn_workitem_id_x()] = sin(x) + pow(x, 1.5f) + log(x);
}
