package dev.pawl.definition;

import dev.pawl.spi.Place;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** A loop's iterations: worklets that are named by their numbers, from 1, and that no link joins. */
record Iterations(TaskList written, String path, String writtenPath, Place place, ForEach.Counts counts)
        implements TaskList {
    private static final Pattern NUMBER = Pattern.compile("[1-9]\\d{0,8}");

    @Override
    public List<TaskDefinition> all() {
        return IntStream.rangeClosed(1, counts.of(path).orElse(0))
                .mapToObj(number -> iteration(Integer.toString(number)))
                .toList();
    }

    /** Also one beyond the count, which only the master knows. */
    @Override
    public Optional<TaskDefinition> find(String name) {
        return Optional.of(name).filter(NUMBER.asMatchPredicate()).map(this::iteration);
    }

    @Override
    public List<Link> outgoing(String name) {
        return List.of();
    }

    private TaskDefinition iteration(String number) {
        String own = path + "." + number;
        return TaskDefinition.scope(number, own, writtenPath, new RunTasks(written, own + ".", counts), place);
    }
}
