/* particles.ini's reference. In C, a vector is an array. */
typedef struct {
    float position[3], velocity[3];
    float mass;
    int bounces;
} Particle;

typedef struct {
    float floor, gravity;
} Box;

void fall(Particle *particles, int n, Box box, float dt)
{
    for (Particle *own = particles; own < particles + n; own++) {
        for (int axis = 0; axis < 3; axis++)
            own->position[axis] += own->velocity[axis] * dt;
        own->velocity[2] -= box.gravity * dt;
        if (own->position[2] < box.floor) {
            own->velocity[2] /= -own->mass;
            own->bounces++;
        }
    }
}
