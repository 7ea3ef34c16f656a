import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.NoMergePolicy;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.store.ByteBuffersDirectory;

/**
 * Takes a file of texts and one of queries, both NUL-separated, and "stop" or "keep" for the stop
 * words. Prints, for each default operator and query, a line with a 0 or a 1 for each text.
 */
public class LuceneMatches {
    public static void main(String[] arguments) throws Exception {
        Analyzer analyzer = arguments[2].equals("stop")
                ? new StandardAnalyzer(EnglishAnalyzer.ENGLISH_STOP_WORDS_SET) : new StandardAnalyzer();
        String[] texts = Files.readString(Path.of(arguments[0])).split("\0", -1);
        ByteBuffersDirectory index = new ByteBuffersDirectory();
        IndexWriterConfig config = new IndexWriterConfig(analyzer);
        // Without merges, document IDs equal insertion order.
        config.setMergePolicy(NoMergePolicy.INSTANCE);
        try (IndexWriter writer = new IndexWriter(index, config)) {
            for (String text : texts) {
                Document document = new Document();
                document.add(new TextField("text", text, Field.Store.NO));
                writer.addDocument(document);
            }
        }
        IndexSearcher searcher = new IndexSearcher(DirectoryReader.open(index));
        QueryParser parser = new QueryParser("text", analyzer);
        for (QueryParser.Operator operator : QueryParser.Operator.values()) {
            parser.setDefaultOperator(operator);
            for (String query : Files.readString(Path.of(arguments[1])).split("\0")) {
                char[] line = new char[texts.length];
                Arrays.fill(line, '0');
                for (ScoreDoc hit : searcher.search(parser.parse(query), texts.length).scoreDocs) {
                    line[hit.doc] = '1';
                }
                System.out.println(line);
            }
        }
    }
}
