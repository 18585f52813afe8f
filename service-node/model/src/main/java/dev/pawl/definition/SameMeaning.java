package dev.pawl.definition;

import dev.pawl.spi.Place;
import java.lang.reflect.RecordComponent;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares definitions by what they say, wherever they are written. */
final class SameMeaning {
    private SameMeaning() {}

    static boolean test(@Nullable Object one, @Nullable Object other) {
        if (one instanceof List<?> some && other instanceof List<?> others) {
            return some.size() == others.size()
                    && IntStream.range(0, some.size()).allMatch(at -> test(some.get(at), others.get(at)));
        }
        if (!(one instanceof Record) || other == null || one.getClass() != other.getClass()) {
            return Objects.equals(one, other);
        }
        return Stream.of(one.getClass().getRecordComponents())
                .filter(part -> part.getType() != Place.class)
                .allMatch(part -> test(read(part, one), read(part, other)));
    }

    private static @Nullable Object read(RecordComponent part, Object whole) {
        try {
            return part.getAccessor().invoke(whole);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }
}
