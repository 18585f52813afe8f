package dev.pawl.connectors.kafka;

import com.google.common.base.Utf8;
import com.google.common.collect.Maps;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonElement;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import dev.pawl.spi.Endpoint;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.stream.Delivery;
import dev.pawl.spi.stream.StreamWriter;
import dev.pawl.spi.stream.TopicReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.jspecify.annotations.Nullable;

/** Kafka's records as Pawl's messages, and back. A key or header that is not UTF-8 is spelled \x and then in hex. */
final class KafkaRecords {
    private static final Gson JSON =
            new GsonBuilder().disableHtmlEscaping().serializeNulls().create();
    private static final Pattern HEX = Pattern.compile("\\\\x(?:[0-9a-f]{2})++");
    private static final String USUAL_LARGEST = Integer.toString(1 << 20);
    /** What a batch of one record takes beside its key, body and headers, at most. */
    private static final int OVERHEAD_BYTES = 128;

    private KafkaRecords() {}

    static TopicReader.Message message(ConsumerRecord<byte[], byte[]> record) {
        String body = record.value() == null ? null : text(record.value());
        String fault = body == null && record.value() != null
                ? "has bytes that are not UTF-8, as Avro and Protobuf have; send text, such as JSON"
                : "";
        return new TopicReader.Message(
                record.partition(),
                record.offset(),
                spelled(record.key()),
                new Delivery(
                        record.topic() + ":" + record.partition() + ":" + record.offset(),
                        body,
                        properties(record.headers().toArray()),
                        Math.max(0, record.timestamp()),
                        fault));
    }

    static ProducerRecord<byte[], byte[]> record(StreamWriter.Outgoing message) {
        return new ProducerRecord<>(
                message.to().name(),
                null,
                message.key() instanceof String text ? unspelled(text) : (byte[]) message.key(),
                bytes(message.body()),
                headers(message.properties()));
    }

    static String fault(Endpoint endpoint, StreamWriter.Outgoing message) {
        try {
            long size = OVERHEAD_BYTES + size(message.body()) + size(message.key());
            for (Header header : headers(message.properties())) {
                size += size(header.key()) + size(header.value()) + 2 * Integer.BYTES;
            }
            String most = endpoint.properties().getOrDefault(Kafka.LARGEST, USUAL_LARGEST);
            return size > Long.parseLong(most)
                    ? "the message is larger than the " + most + " bytes of the connection's " + Kafka.LARGEST
                    : "";
        } catch (BadValue e) {
            return e.about("properties", String.valueOf(message.properties()));
        }
    }

    /** A name that comes several times has an array. */
    private static String properties(Header[] headers) {
        if (headers.length == 0) {
            return "{}";
        }
        Map<String, List<@Nullable String>> values = new LinkedHashMap<>();
        for (Header header : headers) {
            values.computeIfAbsent(header.key(), name -> new ArrayList<>()).add(spelled(header.value()));
        }
        return JSON.toJson(Maps.<String, List<@Nullable String>, @Nullable Object>transformValues(
                values, each -> each.size() == 1 ? each.get(0) : each));
    }

    private static List<Header> headers(@Nullable String properties) {
        if (properties == null || properties.equals("{}")) {
            return List.of();
        }
        List<Header> headers = new ArrayList<>();
        try {
            JsonParser.parseString(properties).getAsJsonObject().asMap().forEach((name, given) -> {
                for (JsonElement value : given.isJsonArray() ? given.getAsJsonArray() : List.of(given)) {
                    headers.add(new RecordHeader(
                            name,
                            value.isJsonNull()
                                    ? null
                                    : unspelled(value.getAsJsonPrimitive().getAsString())));
                }
            });
        } catch (JsonParseException | IllegalStateException e) {
            throw new BadValue("is not a JSON object of single values");
        }
        return headers;
    }

    private static @Nullable String text(byte[] bytes) {
        return Utf8.isWellFormed(bytes) ? new String(bytes, StandardCharsets.UTF_8) : null;
    }

    /** Text that looks like that spelling is spelled so too, so that it comes back as it was. */
    private static @Nullable String spelled(byte @Nullable [] bytes) {
        if (bytes == null) {
            return null;
        }
        String text = text(bytes);
        return text == null || text.indexOf(0) >= 0 || isSpelled(text)
                ? "\\x" + HexFormat.of().formatHex(bytes)
                : text;
    }

    private static byte[] unspelled(String text) {
        return isSpelled(text)
                ? HexFormat.of().parseHex(text, 2, text.length())
                : text.getBytes(StandardCharsets.UTF_8);
    }

    private static boolean isSpelled(String text) {
        return text.startsWith("\\x") && HEX.matcher(text).matches();
    }

    private static byte @Nullable [] bytes(@Nullable Object value) {
        return value instanceof String text ? text.getBytes(StandardCharsets.UTF_8) : (byte[]) value;
    }

    private static int size(@Nullable Object value) {
        return value instanceof String text
                ? Utf8.encodedLength(text)
                : value instanceof byte[] bytes ? bytes.length : 0;
    }
}
