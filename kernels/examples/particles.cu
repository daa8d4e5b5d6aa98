struct Particle {
    float3 position, velocity;
    float mass;
    int bounces;
};

struct Box {
    float floor, gravity;
};

/* One step of a fall. A particle that is below the floor bounces, and a heavy one less. */
__global__ void fall(Particle *particles, int n, Box box, float dt)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    Particle own = particles[i];
    own.position.x += own.velocity.x * dt;
    own.position.y += own.velocity.y * dt;
    own.position.z += own.velocity.z * dt;
    own.velocity.z -= box.gravity * dt;
    if (own.position.z < box.floor) {
        own.velocity.z /= -own.mass;
        own.bounces++;
    }
    particles[i] = own;
}
