package dev.pawl.connectors.csv;

import dev.pawl.spi.Given;
import dev.pawl.spi.Key;
import dev.pawl.spi.format.FileName;
import dev.pawl.spi.format.Format;
import dev.pawl.spi.format.FormatReader;
import dev.pawl.spi.format.FormatWriter;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.format.TargetSpec;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.text.TextLayout;
import java.util.List;
import java.util.Optional;

/** Delimited text, as RFC 4180 describes it and as people save it. */
public final class Csv implements Format {
    static final Key<String> DELIMITER =
            Key.text("delimiter", "Up to 8 characters, or tab.").readBy(Csv::readDelimiter);
    static final Key<Boolean> MULTI_LINE =
            Key.flag("multi-line", "Whether a value in quotes may have line ends; true by default.");

    /** Empty where nothing is quoted. */
    private static final Key<String> QUOTE = Key.text("quote", "One character, or none.")
            .readBy(Csv::readQuote)
            .neutralIf(quote -> quote.matches("\"?"));

    @Override
    public String name() {
        return "csv";
    }

    @Override
    public String title() {
        return "CSV";
    }

    @Override
    public List<String> extensions() {
        return List.of("csv", "tsv");
    }

    @Override
    public boolean isDefault() {
        return true;
    }

    @Override
    public List<Key<?>> sourceKeys() {
        return TextLayout.sourceKeys(DELIMITER, QUOTE, MULTI_LINE);
    }

    @Override
    public List<Key<?>> targetKeys() {
        return TextLayout.targetKeys(DELIMITER, QUOTE);
    }

    @Override
    public List<String> faults(String path, Layout layout, boolean written) {
        if (layout.kind() != null && layout.columns().isEmpty()) {
            return List.of("each kind of record needs its columns");
        }
        Optional<String> delimiter = layout.get(DELIMITER);
        if (written
                && new FileName(path).extension().matches("psv|tab")
                && layout.format() == null
                && delimiter.isEmpty()) {
            return List.of(path + " would be written with commas; set its delimiter");
        }
        return !quote(layout).isEmpty() && delimiter.orElse("").contains(quote(layout))
                ? List.of("the delimiter holds the quote character; set another quote, or quote: none")
                : List.of();
    }

    @Override
    public boolean readsKinds() {
        return true;
    }

    @Override
    public boolean writesFrames() {
        return true;
    }

    @Override
    public boolean showsColumnsAlone() {
        return true;
    }

    @Override
    public Optional<String> whyCannotGrow(FileName name, Layout layout) {
        return new TextLayout(layout).whyCannotGrow();
    }

    @Override
    public FormatReader reader(SourceSpec source) {
        return new CsvReader(source);
    }

    @Override
    public FormatWriter writer(TargetSpec target, List<Field> fields) {
        return new CsvWriter(target);
    }

    static String quote(Layout layout) {
        return layout.get(QUOTE).orElse("\"");
    }

    /** Of a file whose layout names none. */
    static String usualDelimiter(FileName name) {
        return name.extension().equals("tsv") ? "\t" : ",";
    }

    private static String readDelimiter(Given value) {
        String text = value.textOrEmpty();
        if (!text.matches("[^\r\n]{1,8}")) {
            value.error("delimiter is 1 to 8 characters and no line end, such as \";\" or tab");
        }
        return text.equals("tab") || text.equals("\\t") ? "\t" : text;
    }

    private static String readQuote(Given value) {
        String text = value.textOrEmpty();
        if (!text.matches("none|\\p{Punct}")) {
            value.error("quote is one punctuation character, or none");
        }
        return text.equals("none") ? "" : text;
    }
}
