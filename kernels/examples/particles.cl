typedef struct {
    float3 position, velocity;
    float mass;
    int bounces;
} Particle;

typedef struct {
    float floor, gravity;
} Box;

/* One step of a fall. A particle that is below the floor bounces, and a heavy one less. */
kernel void fall(global Particle *particles, int n, Box box, float dt)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    Particle own = particles[i];
    own.position += own.velocity * dt;
    own.velocity.z -= box.gravity * dt;
    if (own.position.z < box.floor) {
        own.velocity.z /= -own.mass;
        own.bounces++;
    }
    particles[i] = own;
}
