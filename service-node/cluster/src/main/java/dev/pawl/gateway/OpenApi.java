package dev.pawl.gateway;

import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableMap;
import com.google.gson.GsonBuilder;
import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.DescriptorProtos.ServiceDescriptorProto;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.Descriptors.GenericDescriptor;
import com.google.protobuf.Descriptors.MethodDescriptor;
import com.google.protobuf.Descriptors.ServiceDescriptor;
import com.google.protobuf.Timestamp;
import dev.pawl.v1.PawlProto;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The OpenAPI document of the JSON bridge, made from the descriptors and comments of the {@code .proto} files. */
final class OpenApi {
    private static final Supplier<String> DOCUMENT = Suppliers.memoize(() -> new OpenApi().write());
    private static final String JSON = "application/json";

    private final Map<String, Object> schemas = new TreeMap<>();
    /** By file, and the path to a declaration in it. */
    private final Map<List<?>, String> comments = new HashMap<>();

    private OpenApi() {
        try (InputStream in = PawlProto.class.getResourceAsStream("/pawl-v1.protobin")) {
            FileDescriptorSet.parseFrom(in)
                    .getFileList()
                    .forEach(file -> file.getSourceCodeInfo()
                            .getLocationList()
                            .forEach(location -> comments.put(
                                    List.of(file.getName(), location.getPathList()),
                                    location.getLeadingComments().strip().replaceAll("(?<!\\n)\\n +", " "))));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static String document() {
        return DOCUMENT.get();
    }

    private String write() {
        ServiceDescriptor service = PawlProto.getDescriptor().getServices().get(0);
        Map<String, Object> paths = new LinkedHashMap<>();
        for (MethodDescriptor method : service.getMethods()) {
            AccessRule rule = AccessRule.of(method.getName());
            Map<String, Object> operation = described(
                    method.getFile(),
                    List.of(
                            FileDescriptorProto.SERVICE_FIELD_NUMBER,
                            0,
                            ServiceDescriptorProto.METHOD_FIELD_NUMBER,
                            method.getIndex()),
                    ImmutableMap.of(
                            "operationId", method.getName(),
                            "tags", List.of("Pawl"),
                            "requestBody",
                                    ImmutableMap.of(
                                            "required", true, "content", content(message(method.getInputType()))),
                            "responses",
                                    ImmutableMap.of(
                                            "200",
                                            ImmutableMap.of(
                                                    "description",
                                                    "Done.",
                                                    "content",
                                                    content(message(method.getOutputType()))),
                                            "default",
                                            ImmutableMap.of(
                                                    "description",
                                                    "Refused. With 503, send it again to any node.",
                                                    "content",
                                                    content(reference("Failure"))))));
            if (rule.scope() == AccessRule.Scope.OPEN) {
                operation.put("security", List.of());
            }
            paths.put(HttpRoutes.API + method.getName(), Map.of("post", operation));
        }
        Map<String, String> text = Map.of("type", "string");
        schemas.put("Failure", object(ImmutableMap.of("reason", text, "error", text)));
        return new GsonBuilder()
                .setPrettyPrinting()
                .disableHtmlEscaping()
                .create()
                .toJson(ImmutableMap.of(
                        "openapi", "3.0.3",
                        "info",
                                described(
                                        service.getFile(),
                                        List.of(FileDescriptorProto.SERVICE_FIELD_NUMBER, 0),
                                        ImmutableMap.of("title", "Pawl", "version", "1")),
                        "security", List.of(Map.of("password", List.of()), Map.of("token", List.of())),
                        "paths", paths,
                        "components",
                                ImmutableMap.of(
                                        "schemas",
                                        schemas,
                                        "securitySchemes",
                                        ImmutableMap.of(
                                                "password",
                                                ImmutableMap.of("type", "http", "scheme", "basic"),
                                                "token",
                                                ImmutableMap.of("type", "http", "scheme", "bearer")))));
    }

    private Map<String, Object> message(Descriptor type) {
        if (type.equals(Timestamp.getDescriptor())) {
            return ImmutableMap.of("type", "string", "format", "date-time");
        }
        String name = nameOf(type);
        if (schemas.putIfAbsent(name, "") == null) {
            Map<String, Object> fields = new LinkedHashMap<>();
            type.getFields()
                    .forEach(field -> fields.put(
                            field.getJsonName(),
                            described(
                                    type.getFile(),
                                    below(pathOf(type), DescriptorProto.FIELD_FIELD_NUMBER, field.getIndex()),
                                    field(field))));
            schemas.put(name, described(type.getFile(), pathOf(type), object(fields)));
        }
        return reference(name);
    }

    private Map<String, Object> field(FieldDescriptor field) {
        if (field.isMapField()) {
            return ImmutableMap.of(
                    "type",
                    "object",
                    "additionalProperties",
                    value(field.getMessageType().findFieldByName("value")));
        }
        return field.isRepeated() ? ImmutableMap.of("type", "array", "items", value(field)) : value(field);
    }

    private Map<String, Object> value(FieldDescriptor field) {
        return switch (field.getJavaType()) {
            case MESSAGE -> message(field.getMessageType());
            case ENUM -> {
                schemas.put(
                        nameOf(field.getEnumType()),
                        ImmutableMap.of(
                                "type",
                                "string",
                                "enum",
                                field.getEnumType().getValues().stream()
                                        .map(EnumValueDescriptor::getName)
                                        .toList()));
                yield reference(nameOf(field.getEnumType()));
            }
            case INT -> ImmutableMap.of("type", "integer", "format", "int32");
            // JSON has them as text, since JavaScript could not hold them.
            case LONG -> ImmutableMap.of("type", "string", "format", "int64");
            case FLOAT, DOUBLE -> ImmutableMap.of("type", "number", "format", "double");
            case BOOLEAN -> Map.of("type", "boolean");
            case STRING -> Map.of("type", "string");
            case BYTE_STRING -> ImmutableMap.of("type", "string", "format", "byte");
        };
    }

    /** Nothing may stand beside a reference. */
    private Map<String, Object> described(FileDescriptor file, List<Integer> path, Map<String, ?> schema) {
        Map<String, Object> described = new LinkedHashMap<>(schema);
        String comment = comments.getOrDefault(List.of(file.getName(), path), "");
        if (!comment.isEmpty() && !schema.containsKey("$ref")) {
            described.put("description", comment);
        }
        return described;
    }

    private static List<Integer> pathOf(Descriptor type) {
        return type.getContainingType() == null
                ? List.of(FileDescriptorProto.MESSAGE_TYPE_FIELD_NUMBER, type.getIndex())
                : below(pathOf(type.getContainingType()), DescriptorProto.NESTED_TYPE_FIELD_NUMBER, type.getIndex());
    }

    private static List<Integer> below(List<Integer> path, int field, int index) {
        return Stream.concat(path.stream(), Stream.of(field, index)).toList();
    }

    private static String nameOf(GenericDescriptor type) {
        return type.getFullName()
                .substring(type.getFile().getPackage().length())
                .replace(".", "");
    }

    private static Map<String, Object> object(Map<String, ?> properties) {
        return ImmutableMap.of("type", "object", "properties", properties);
    }

    private static Map<String, Object> reference(String name) {
        return Map.of("$ref", "#/components/schemas/" + name);
    }

    private static Map<String, Object> content(Object schema) {
        return Map.of(JSON, Map.of("schema", schema));
    }
}
