// Not lowered, since code that runs in a suspension must not poll.
extern "C" void refuse_to_switch(const void *, void *) { throw 0; }
