package dev.pawl.session.realtime;

import dev.pawl.session.realtime.Changes.Shape;
import dev.pawl.spi.capture.Capture;
import dev.pawl.spi.capture.Capture.Table;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Works out the columns of a table's changes: their names from the log, and their types from the table. */
final class ChangeShapes {
    private final Capture capture;
    private final List<Sink> sinks;
    private final Mapper mapper;

    ChangeShapes(Capture capture, List<Sink> sinks, Mapper mapper) {
        this.sinks = sinks;
        this.capture = capture;
        this.mapper = mapper;
    }

    /** For the time before a table's first change, when the mapping already needs its columns. */
    List<Shape> current() throws IOException {
        List<Shape> shapes = new ArrayList<>();
        for (Table table : capture.tables()) {
            shapes.add(new Shape(List.of(), capture.fields(table), new int[0], new int[0], null));
        }
        return shapes;
    }

    /** A column that the table has lost since the change was made is text. */
    Shape of(int index, List<String> columns) throws IOException {
        Table table = capture.tables().get(index);
        List<Field> described = capture.fields(table);
        List<Field> fields = new ArrayList<>();
        for (String column : columns) {
            int position = Field.names(described).indexOf(column);
            fields.add(position < 0 ? new Field(column, DataType.TEXT) : described.get(position));
        }
        List<String> identity = capture.identity(table);
        TargetKeys keys = new TargetKeys(capture, index, sinks, mapper);
        return new Shape(
                columns,
                fields,
                positions(fields, identity.stream()),
                positions(fields, Stream.concat(identity.stream(), keys.columns().stream())),
                keys);
    }

    private static int[] positions(List<Field> fields, Stream<String> names) {
        return names.mapToInt(name -> Field.find(Field.names(fields), name))
                .filter(position -> position >= 0)
                .distinct()
                .toArray();
    }
}
