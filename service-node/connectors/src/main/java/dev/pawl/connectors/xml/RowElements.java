package dev.pawl.connectors.xml;

import com.google.common.io.Closer;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.InputFile;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.text.Signatures;
import dev.pawl.spi.text.TextLayout;
import dev.pawl.spi.text.XmlInput;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.xml.stream.XMLStreamConstants;
import org.jspecify.annotations.Nullable;

/** The elements of a file that are rows, each with the elements above it. */
final class RowElements implements Closeable {
    private static final int MOST_SHOWN = 12;

    private final SourceSpec source;
    private final InputFile file;
    private final XmlPaths paths;
    private final XmlInput xml;
    /** The names of the children that columns want of the elements above a row. */
    private final Set<String> wantedAbove;
    /** The elements that are open, from the root on, with their attributes alone. */
    private final List<XmlNode> open = new ArrayList<>();
    /** How many elements have started at each depth. */
    private final long[] started = new long[XmlInput.MOST_DEPTH + 1];

    private final Map<Integer, Scout> scouts = new HashMap<>();
    private final Set<String> passedOver = new LinkedHashSet<>();
    private String firstName = "";
    private boolean ended;
    private long line;

    /** A second reader, which has read an element to its end while the first is still at the rows in it. */
    private static final class Scout {
        private final XmlInput xml;
        private long started;
        private @Nullable XmlNode element;

        Scout(XmlInput xml) {
            this.xml = xml;
        }
    }

    RowElements(SourceSpec source, InputFile file, XmlPaths paths, Set<String> wantedAbove) throws IOException {
        this.source = source;
        this.file = file;
        this.paths = paths;
        this.wantedAbove = wantedAbove;
        this.xml = input();
    }

    /** Null after the last. */
    @Nullable
    XmlNode next() throws IOException {
        while (!ended) {
            int event = xml.next();
            if (event == XMLStreamConstants.START_ELEMENT) {
                XmlNode element = XmlNode.start(xml);
                started[open.size()]++;
                if (isRow(element)) {
                    return row(element);
                }
                open.add(element);
                notePassedOver();
            } else if (event == XMLStreamConstants.END_ELEMENT) {
                open.remove(open.size() - 1);
            } else if (XmlInput.isText(event)
                    && firstName.isEmpty()
                    && passedOver.isEmpty()
                    && !xml.at().isWhiteSpace()) {
                passedOver.add("only text");
            } else if (event == XMLStreamConstants.END_DOCUMENT) {
                ended = true;
                requireRows();
            }
        }
        return null;
    }

    long line() {
        return line;
    }

    /** What a path finds from this row, which must be the last that was read. */
    List<XmlNode> find(XmlNode row, XmlPaths.ColumnPath path) throws IOException {
        List<XmlNode> found = new ArrayList<>(1);
        int level = open.size() - path.up();
        if (path.isIdentity()) {
            if (level >= 0) {
                found.add(XmlNode.id(level, started[level]));
            }
        } else if (path.up() == 0) {
            row.collect(path.steps(), 0, found);
        } else if (level >= 0) {
            (path.steps().get(0).attribute() ? open.get(level) : whole(level)).collect(path.steps(), 0, found);
        }
        return found;
    }

    @Override
    public void close() throws IOException {
        try (Closer all = Closer.create()) {
            all.register(xml);
            scouts.values().forEach(scout -> all.register(scout.xml));
        }
    }

    private XmlNode row(XmlNode element) throws IOException {
        line = xml.line();
        if (firstName.isEmpty()) {
            firstName = element.name;
        } else if (!firstName.equals(element.name)
                && source.layout().get(Xml.ROWS).isEmpty()) {
            throw new SessionException(
                    "%s: the root has both %s and %s in it; say which elements are rows, as in rows: /%s/%3$s"
                            .formatted(xml.place(), firstName, element.name, open.get(0).name));
        }
        String name = element.name;
        element.finish(xml, any -> true);
        if (paths.anyDepth()) {
            count(element, open.size() + 1);
        }
        if (paths.anyDepth() && paths.rows().size() == 1 && holds(element, name)) {
            throw new SessionException("%s:%d: this %s has another in it; give rows its whole path, from the root on"
                    .formatted(file.name(), line, name));
        }
        return element;
    }

    /** Where rows stand at several depths, a scout passes elements that are inside earlier rows. */
    private void count(XmlNode element, int level) {
        for (XmlNode child : element.children) {
            if (!child.attribute && child.isNamedValue()) {
                started[level]++;
                count(child, level + 1);
            }
        }
    }

    private static boolean holds(XmlNode element, String name) {
        return element.hasElements()
                && element.children.stream()
                        .anyMatch(child -> (!child.attribute && child.name.equals(name) && child.hasElements())
                                || holds(child, name));
    }

    private boolean isRow(XmlNode element) {
        List<XmlPaths.Step> steps = paths.rows();
        int above = open.size() + 1 - steps.size();
        boolean fits = paths.anyDepth() ? above >= 0 : above == 0;
        for (int step = steps.size() - 1; fits && step >= 0; step--) {
            XmlNode node = step == steps.size() - 1 ? element : open.get(above + step);
            fits = steps.get(step).isNamed(node.namespace, node.name);
        }
        return fits;
    }

    /** Those on the way to the rows show nothing: a document of only them has none. */
    private void notePassedOver() {
        if (!firstName.isEmpty() || passedOver.size() >= MOST_SHOWN) {
            return;
        }
        boolean onTheWay = open.size() < paths.rows().size()
                && IntStream.range(0, open.size())
                        .allMatch(at -> paths.rows().get(at).isNamed(open.get(at).namespace, open.get(at).name));
        if (!onTheWay && open.size() <= Math.max(3, paths.rows().size()) && !(paths.anyDepth() && open.size() == 1)) {
            XmlNode last = open.get(open.size() - 1);
            boolean strict = paths.rows().stream().anyMatch(step -> step.namespace() != null);
            passedOver.add(open.stream().map(node -> "/" + node.name).collect(Collectors.joining())
                    + (strict ? " in \"" + last.namespace + "\"" : ""));
        }
    }

    private void requireRows() {
        boolean otherRoot =
                !paths.anyDepth() && passedOver.stream().anyMatch(path -> path.split(" ", 2)[0].lastIndexOf('/') == 0);
        if (firstName.isEmpty() && !passedOver.isEmpty() && (otherRoot || !source.allowsEmpty())) {
            throw new SessionException("%s has no element at %s; it has %s. Mend rows%s"
                    .formatted(
                            file.name(),
                            source.layout().get(Xml.ROWS).orElse("/*/*"),
                            String.join(", ", passedOver),
                            otherRoot ? "" : ", or if it may have none, set allow-empty: true"));
        }
    }

    private XmlNode whole(int level) throws IOException {
        Scout scout = scouts.get(level);
        if (scout == null) {
            scout = new Scout(input());
            scouts.put(level, scout);
        }

        while (scout.started < started[level]) {
            int event = scout.xml.next();
            if (event == XMLStreamConstants.END_DOCUMENT) {
                throw new SessionException(file.name() + " changed while it was read");
            } else if (event == XMLStreamConstants.START_ELEMENT
                    && scout.xml.at().getDepth() == level + 1
                    && ++scout.started == started[level]) {
                scout.element = XmlNode.start(scout.xml);
                scout.element.finish(scout.xml, name -> wantedAbove.contains(name) || wantedAbove.contains("*"));
            }
        }
        return Objects.requireNonNull(scout.element);
    }

    private XmlInput input() throws IOException {
        BufferedInputStream bytes = new BufferedInputStream(file.open());
        try {
            bytes.mark(Signatures.BYTES);
            Signatures.requireText(bytes.readNBytes(Signatures.BYTES), file.name());
            bytes.reset();
        } catch (IOException | RuntimeException e) {
            bytes.close();
            throw e;
        }
        return new XmlInput(bytes, source.layout().get(TextLayout.ENCODING).orElse(null), file.name());
    }
}
