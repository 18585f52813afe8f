package dev.pawl.engine;

import dev.pawl.access.UserPath;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A start that the engine asks for: of a schedule, a call or a backfill. It may be asked for again until it is done.
 *
 * @param key the same each time that it is asked for
 * @param start takes what gives the parameter file, or throws the refusal that reading it ended in
 */
public record DueStart(Object key, Optional<UserPath> parameterFile, Consumer<Supplier<Optional<NamedFile>>> start) {}
