/* The kernels of the OpenCL pairs in tests/cli/test_diff_pairs.py. PORT is 1 in the second program.
 */
#define i get_global_id(0)

#if BITS == 64
typedef double real;
#else
typedef float real;
#endif

typedef struct {
    float mass;
    int id;
} Body;

/* The next float in the port, as another order of operations might round it. */
float rounded(float value)
{
    return as_float(as_int(value) + PORT);
}

kernel void twice(global float *x)
{
    x[i] *= 2;
}

kernel void add(global float *x, float a)
{
    x[i] += a;
}

kernel void add_twice(global float *x, float a)
{
    x[i] = 2 * (x[i] + a);
}

kernel void nudge(global float *x)
{
    x[i] = rounded(x[i] + 1);
}

kernel void square(global const float *x, global float *y)
{
    y[i] = x[i] * x[i];
}

kernel void root(global float *x)
{
    x[i] = sqrt(-x[i]);
}

/* The logistic map, which doubles a gap at every step. */
kernel void chaos(global float *x)
{
    x[i] = rounded(3.9f * x[i] * (1 - x[i]));
}

kernel void halve(global real *x, int wrong)
{
    x[i] *= i == 10 && PORT && wrong ? 3 : 0.5f;
}

kernel void third(global real *x)
{
    x[i] = x[i] / 3 * (1 + PORT * (i % 2 ? 1 : -1) * (BITS == 64 ? 1e-7f : 2e-7f));
}

kernel void weigh(global Body *bodies, int wrong)
{
    bodies[i].mass = rounded(bodies[i].mass + 1);
    bodies[i].id = i + (i == 5 && PORT && wrong);
}

typedef union {
    float real;
    int whole;
} Either;

kernel void nudge_union(global Either *x)
{
    x[i].real = rounded(x[i].real + 1);
}

kernel void draw(global const float *x, write_only image2d_t image)
{
    write_imagef(image, (int2)(i, 0), (float4)(x[i] + PORT));
}

kernel void shift(global const float *x, global float *y)
{
    y[i] = x[i] + PORT;
}

/* One step towards 2, which soon changes very little. */
kernel void relax(global float *x)
{
    x[i] = (x[i] + 2) / 2;
}

kernel void relax_into(global const float *x, global float *y)
{
    y[i] = (x[i] + 2) / 2;
}

kernel void scale(global float *x, float a)
{
    x[i] *= a;
}

kernel void product(global const float *x, global float *y)
{
    y[i] *= x[i];
}

/* The first value is what is left of a sum that cancels. */
kernel void cancel_one(global float *x)
{
    x[i] = i ? rounded(x[i] + 1) : rounded(x[0] * 1.1f) - 1.0999999f;
}

kernel void tag(global float4 *x)
{
    x[i].w = as_float((int)i + 1 + PORT);
}

kernel void overflow(global float *x)
{
    x[i] = i % 2 ? sqrt(-x[i]) : x[i] / 0;
}

kernel void nudge_half(global half *x)
{
    vstore_half(vload_half(i, x) + 1 + PORT * (i % 2 ? 0.002f : -0.002f), i, x);
}

kernel void nudge_three(global float3 *x, int wrong)
{
    x[i] = (float3)(rounded(x[i].x + 1), x[i].y, x[i].z + (i == 3 && PORT && wrong));
}

kernel void sample(global float *x, read_only image2d_t image, sampler_t sampler)
{
    x[i] = read_imagef(image, sampler, (int2)((int)i - 1, 0)).x;
}

kernel void count(global float *x)
{
    x[i] = 1 + i % 64 / 64.0f;
}

kernel void draw_same(global const float *x, write_only image2d_t image)
{
    write_imagef(image, (int2)(i, 0), (float4)(x[i]));
}

/* What twice, add and twice do in turn. */
kernel void stretch(global float *x)
{
    x[i] = 4 * x[i] + 2;
}

kernel void quarter(global float *x)
{
    x[i] /= 4;
}

/* Rows of 6 values. */
kernel void twice_rows(global float *x, int pitch)
{
    x[i / 6 * pitch + i % 6] *= 2;
}

/* One sum for each group of one work-item. */
kernel void sum_parts(global const float *x, global float *sums, int count)
{
    for (size_t at = i; at < count; at += get_global_size(0))
        sums[i] += x[at];
}

kernel void times(global const float *x, global float *y, float a)
{
    y[i] = a * x[i];
}

typedef union {
    struct {
        ulong from, to;
        float factor;
    } fields;
} Closure;

kernel void times_kernel(Closure own)
{
    ((global float *)own.fields.to)[i] = own.fields.factor * ((global float *)own.fields.from)[i];
}

kernel void offset(global float *x, float by)
{
    x[i] += by;
}

/* The port takes a whole buffer and skips its margin, where the first is given a part of it. */
kernel void smooth(global const float *from, global float *to, float wrong)
{
    size_t at = i + 64 * PORT;
    to[at] = rounded((from[at] + from[at + 1]) / 2) + PORT * wrong * (i == 7);
}

kernel void scale_by(global float *x, float a)
{
    x[i] *= 3 * a * (PORT ? 1.002f : 1);
}

kernel void box(global const float4 *x, global float4 *boxes)
{
    boxes[i] = (float4)(2 * x[i].xyz, PORT * x[i].w);
}

kernel void volume(global const float4 *boxes, global float *y, int uses_last)
{
    y[i] = boxes[i].x * boxes[i].y * boxes[i].z + uses_last * boxes[i].w;
}

kernel void creep(global float *x, global const float *speed)
{
    x[i] += 2e-5f * speed[i];
}

kernel void nudge_only(global float *x)
{
    x[i] = rounded(x[i]);
}

#if PORT
kernel void traced(global float *x, global int *trace)
{
    x[i] *= 2;
    trace[i] = i + 1;
}

kernel void counted(global float *x, float by, int count)
{
    x[i] *= by;
}
#define ONE two
#define TWO one
#else
kernel void traced(global float *x)
{
    x[i] *= 2;
}

kernel void counted(global float *x, float factor)
{
    x[i] *= factor;
}
#define ONE one
#define TWO two
#endif

/* Of a matrix of 8 by 8. The port has swapped their names. */
kernel void ONE(global const float *x, global float *y)
{
    for (int at = 0; at < 8; at++)
        y[i] += x[8 * i + at];
}

kernel void TWO(global const float *x, global float *y)
{
    for (int at = 0; at < 8; at++)
        y[i] += x[8 * at + i];
}
