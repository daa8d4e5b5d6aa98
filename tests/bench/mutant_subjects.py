"""The programs that mutants.py mutates, each with its harmless rewrites.

A line of a kernel that starts with `int`, `for`, `if` or `barrier` is never mutated, and an index
only moves to its neighbour. So no mutant leaves its buffers, races or runs for ever.
"""

from dataclasses import dataclass

N, GROUP = 256, 16  # work-items in most launches, and in every group


@dataclass(frozen=True)
class Subject:
    source: str
    buffers: dict[str, tuple[str, int]]  # each one's code in Python's `array`, and its length
    steps: list[tuple]  # the host's calls, as mutant_host.py makes them
    rewrites: list[tuple[str, str]]  # old and new text, which are equal in exact arithmetic
    flags: str = ""
    group: int = GROUP


def write(name: str, seed: int, low: float = 1, high: float = 2, count: int = N) -> tuple:
    spread = [(i * i * 37 + i * seed + seed) % 1009 / 1009 for i in range(count)]
    return ("write", name, [low + (high - low) * value for value in spread])


def read(name: str, count: int = N, label: str = "") -> tuple:
    return ("read", name, label or name, 0, count)


def arrays(code: str, names: str, count: int = N) -> dict[str, tuple[str, int]]:
    return dict.fromkeys(names.split(), (code, count))


HEAT = Subject(
    """
kernel void diffuse(global const float *in, global const float *w, global float *out, float rate) {
    int i = get_global_id(0), l = max(i - 1, 0), r = min(i + 1, 255);
    float bend = in[l] + in[r] - 2.0f * in[i];
    out[i] = in[i] + rate * w[i] * bend;
}
kernel void energy(global const float *in, global float *sums, float weight) {
    local float part[16];
    int i = get_global_id(0), t = get_local_id(0), g = get_group_id(0);
    part[t] = 0.5f * weight * in[i] * in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t) return;
    float sum = 0.0f;
    for (int k = 0; k < 16; k++)
        sum += part[k];
    sums[g] = sum;
}""",
    arrays("f", "a b w") | arrays("f", "sums", 16),
    [write("a", 1), write("w", 2, 0.5, 1)]
    + [("launch", "diffuse", N, "a", "w", "b", 0.2), ("launch", "diffuse", N, "b", "w", "a", 0.2)]
    * 4
    + [("launch", "energy", N, "a", "sums", 1.3), read("a"), read("sums", 16)],
    [
        ("in[l] + in[r] - 2.0f * in[i]", "(in[l] - in[i]) + (in[r] - in[i])"),
        ("in[i] + rate * w[i] * bend", "fma(rate, w[i] * bend, in[i])"),
        ("int k = 0; k < 16; k++", "int k = 15; k >= 0; k--"),
        ("0.5f * weight * in[i] * in[i]", "in[i] * in[i] * weight / 2"),
    ],
)

# Forces cancel, and a step moves a body by a thousandth of its position.
BODIES = Subject(
    """
kernel void pull(global const float *x, global const float *mass, global float *f, float soft) {
    int i = get_global_id(0);
    float sum = 0.0f;
    for (int k = 0; k < 256; k++) {
        float d = x[k] - x[i];
        float inverse = rsqrt(d * d + soft);
        sum += mass[k] * d * inverse * inverse * inverse;
    }
    f[i] = 0.01f * sum;
}
kernel void advance(global float *x, global float *v, global const float *f, float dt) {
    int i = get_global_id(0);
    v[i] = 0.9f * v[i] + dt * f[i];
    x[i] = x[i] + dt * v[i];
}""",
    arrays("f", "x v mass f"),
    [write("x", 3), write("v", 4, -0.2, 0.2), write("mass", 5)]
    + [("launch", "pull", N, "x", "mass", "f", 0.1), ("launch", "advance", N, "x", "v", "f", 0.01)]
    * 3
    + [read("x"), read("v")],
    [
        ("rsqrt(d * d + soft)", "1 / sqrt(d * d + soft)"),
        ("int k = 0; k < 256; k++", "int k = 255; k >= 0; k--"),
        ("d * inverse * inverse * inverse", "d * pown(inverse, 3)"),
        ("0.9f * v[i] + dt * f[i]", "v[i] + (dt * f[i] - 0.1f * v[i])"),
    ],
)

# Lattice-Boltzmann in one dimension, near its equilibrium.
LATTICE = Subject(
    """
kernel void collide(global const float *f, global float *g, float omega) {
    int i = get_global_id(0), e = i + 256, w = i + 512;
    float rho = f[i] + f[e] + f[w];
    float u = (f[e] - f[w]) / rho;
    g[i] = f[i] + omega * (rho * REST * (1.0f - 1.5f * u * u) - f[i]);
    g[e] = f[e] + omega * (rho / 6.0f * (1.0f + 3.0f * u + 3.0f * u * u) - f[e]);
    g[w] = f[w] + omega * (rho / 6.0f * (1.0f - 3.0f * u + 3.0f * u * u) - f[w]);
}
kernel void stream(global const float *g, global float *f) {
    int i = get_global_id(0), e = i + 256, w = i + 512;
    int l = (i + 255) % 256 + 256, r = (i + 1) % 256 + 512;
    f[i] = g[i];
    f[e] = g[l];
    f[w] = g[r];
}""",
    arrays("f", "f g", 3 * N),
    [("write", "f", write("", 6, 0.66, 0.67)[2] + write("", 7, 0.16, 0.18, 2 * N)[2])]
    + [("launch", "collide", N, "f", "g", 1.4), ("launch", "stream", N, "g", "f")] * 4
    + [read("f", 3 * N)],
    [
        ("f[i] + f[e] + f[w]", "f[w] + f[e] + f[i]"),
        ("(f[e] - f[w]) / rho", "f[e] / rho - f[w] / rho"),
        ("rho / 6.0f", "rho * (1.0f / 6)"),
        ("1.0f + 3.0f * u + 3.0f * u * u", "1 + 3 * u * (1 + u)"),
    ],
    "-DREST=0.6666667f",
)

NETWORK = Subject(
    """
kernel void layer(global const float *x, global const float *w, global float *y, float bias) {
    int i = get_global_id(0), row = i / 16 * 16, column = i % 16;
    float sum = bias;
    for (int k = 0; k < 16; k++)
        sum += x[row + k] * w[k * 16 + column];
    y[i] = fmax(sum, 0.1f * sum);
}
kernel void softmax(global const float *y, global float *p, float heat) {
    int i = get_global_id(0), row = i / 16 * 16;
    float total = 0.0f;
    for (int j = 0; j < 16; j++)
        total += exp(y[row + j] / heat);
    p[i] = exp(y[i] / heat) / total;
}""",
    arrays("f", "x w1 w2 h y p"),
    [
        *(write(name, seed, -1, 1) for seed, name in enumerate(("x", "w1", "w2"), 8)),
        ("launch", "layer", N, "x", "w1", "h", 0.3),
        ("launch", "layer", N, "h", "w2", "y", -0.2),
        ("launch", "softmax", N, "y", "p", 1.5),
        read("p"),
    ],
    [
        ("int k = 0; k < 16; k++", "int k = 15; k >= 0; k--"),
        ("int j = 0; j < 16; j++", "int j = 15; j >= 0; j--"),
        ("exp(y[i] / heat) / total", "exp(y[i] / heat - log(total))"),
        ("exp(y[row + j] / heat)", "exp2(y[row + j] * (M_LOG2E_F / heat))"),
    ],
)

COUNTING = Subject(
    """
kernel void scramble(global const uint *in, global uint *keys, int salt) {
    int i = get_global_id(0);
    uint key = in[i] * 40503u + salt;
    keys[i] = (key ^ key >> 7u) + 11u;
}
kernel void count(global const uint *keys, global uint *bins) {
    int i = get_global_id(0);
    atomic_add(&bins[keys[i] % 16], keys[i] % 5u + 1u);
}
kernel void offsets(global const uint *bins, global uint *starts) {
    int i = get_global_id(0);
    uint sum = 0u;
    for (int k = 0; k < i; k++)
        sum += bins[k];
    starts[i] = sum;
}""",
    arrays("I", "in keys") | arrays("I", "bins starts", 16),
    [
        ("write", "in", [i * i % 1009 for i in range(N)]),
        ("fill", "bins", 1),
        ("launch", "scramble", N, "in", "keys", 12345),
        ("launch", "count", N, "keys", "bins"),
        ("launch", "offsets", 16, "bins", "starts"),
        read("starts", 16),
    ],
    [
        ("int k = 0; k < i; k++", "int k = i - 1; k >= 0; k--"),
        ("in[i] * 40503u + salt", "salt + in[i] * 40000u + in[i] * 503u"),
        ("get_global_id(0);\n    atomic", "255 - get_global_id(0);\n    atomic"),
    ],
)

# In double precision, with a look at the residual after every second sweep.
JACOBI = Subject(
    """
kernel void sweep(global const double *x, global const double *b, global double *y, float damp) {
    int i = get_global_id(0), l = (i + 255) % 256, r = (i + 1) % 256;
    double next = (b[i] + x[l] + x[r]) / 2.5;
    y[i] = (1.0 - damp) * x[i] + damp * next;
}
kernel void residual(global const double *x, global const double *b, global double *norms) {
    int g = get_global_id(0);
    double sum = 0.0;
    for (int k = 0; k < 16; k++) {
        int i = g * 16 + k, l = (i + 255) % 256, r = (i + 1) % 256;
        double left = b[i] - (2.5 * x[i] - x[l] - x[r]);
        sum += left * left;
    }
    norms[g] = sqrt(sum);
}""",
    arrays("d", "x y b") | arrays("d", "norms", 16),
    [write("b", 11), ("fill", "x", 1.0)]
    + [
        ("launch", "sweep", N, "x", "b", "y", 0.8),
        ("launch", "sweep", N, "y", "b", "x", 0.8),
        ("launch", "residual", 16, "x", "b", "norms"),
        read("norms", 16),
    ]
    * 3
    + [read("x")],
    [
        ("(b[i] + x[l] + x[r]) / 2.5", "(x[l] + x[r] + b[i]) * 0.4"),
        ("(1.0 - damp) * x[i] + damp * next", "x[i] + damp * (next - x[i])"),
        ("int k = 0; k < 16; k++", "int k = 15; k >= 0; k--"),
        ("b[i] - (2.5 * x[i] - x[l] - x[r])", "b[i] + x[l] + x[r] - 2.5 * x[i]"),
    ],
)

# A struct whose fields are nine orders of magnitude apart.
GRAINS = Subject(
    """
typedef struct { float mass, charge, angle, heat; } Grain;
kernel void seed(global const float *in, global Grain *grains, float unit) {
    int i = get_global_id(0);
    grains[i].mass = 1000000.0f * in[i];
    grains[i].charge = unit * (in[i] - 1.5f);
    grains[i].angle = atan(in[i] / 3.0f);
    grains[i].heat = 300.0f + log(in[i]);
}
kernel void age(global Grain *grains, float dt) {
    int i = get_global_id(0);
    Grain was = grains[i];
    grains[i].mass = was.mass * exp(-dt / 7.0f);
    grains[i].charge = was.charge * cos(was.angle) + 0.0001f * dt;
    grains[i].angle = was.angle + dt * sin(was.angle);
    grains[i].heat = was.heat - dt * (was.heat - 290.0f);
}""",
    arrays("f", "in") | arrays("f", "grains", 4 * N),
    [write("in", 12), ("launch", "seed", N, "in", "grains", 0.001)]
    + [("launch", "age", N, "grains", 0.05)] * 5
    + [read("grains", 4 * N)],
    [
        ("unit * (in[i] - 1.5f)", "unit * in[i] - unit * 1.5f"),
        ("atan(in[i] / 3.0f)", "atan2(in[i], 3.0f)"),
        ("was.mass * exp(-dt / 7.0f)", "was.mass / exp(dt / 7.0f)"),
        ("was.heat - dt * (was.heat - 290.0f)", "(1 - dt) * was.heat + dt * 290"),
    ],
)

FOURIER = Subject(
    """
kernel void window(global const float *in, global float2 *z, float depth) {
    int i = get_global_id(0);
    z[i].x = in[i] * (0.54f - depth * cos(0.0246f * i));
    z[i].y = 0.25f * in[i];
}
kernel void butterfly(global const float2 *z, global float2 *out, int span) {
    int i = get_global_id(0), j = i + 128, k = i % span, e = (i - k) * 2 + k, o = (e + span) % 256;
    float turn = -3.14159265f * k / span;
    float re = z[j].x * cos(turn) - z[j].y * sin(turn);
    float im = z[j].x * sin(turn) + z[j].y * cos(turn);
    out[e] = z[i] + (float2)(re, im);
    out[o] = z[i] - (float2)(re, im);
}""",
    arrays("f", "in") | arrays("f", "p q", 2 * N),
    [write("in", 13, -1, 1), ("launch", "window", N, "in", "p", 0.46)]
    + [("launch", "butterfly", N // 2, *("pq", "qp")[k % 2], 1 << k) for k in range(8)]
    + [read("p", 2 * N)],
    [
        ("-3.14159265f * k / span", "-k * (M_PI_F / span)"),
        ("z[j].x * cos(turn) - z[j].y * sin(turn)", "fma(-z[j].y, sin(turn), z[j].x * cos(turn))"),
        ("z[j].x * sin(turn) +", "z[j].x * sinpi(-(float)k / span) +"),
        ("depth * cos(0.0246f * i)", "depth * (1 - 2 * pown(sin(0.0123f * i), 2))"),
    ],
)

SUBJECTS = {
    "heat": HEAT,
    "bodies": BODIES,
    "lattice": LATTICE,
    "network": NETWORK,
    "counting": COUNTING,
    "jacobi": JACOBI,
    "grains": GRAINS,
    "fourier": FOURIER,
}
