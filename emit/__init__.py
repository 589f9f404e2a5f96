from emit.emitter import generate
