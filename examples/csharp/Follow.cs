// Follows a server's scene over gRPC, and answers a move from each revision in process.
// Usage: Follow [http://HOST:PORT [REVISIONS]]. It ends after that many revisions.
//
// It needs no packages, because its only request is a scene's name. A game would use Grpc.Net.Client and generated messages.

using System.Buffers.Binary;
using System.Globalization;
using System.Net;
using System.Text;
using Footpath;

string address = args.Length > 0 ? args[0] : "http://127.0.0.1:50051";
int revisions = args.Length > 1 ? int.Parse(args[1], CultureInfo.InvariantCulture) : int.MaxValue;
using var http = new HttpClient();
using var navigator = new Navigator();

// WatchScenesRequest and GetSceneRequest both have the name as their first field.
byte[] name = Encoding.UTF8.GetBytes("playground");
byte[] named = [0x0a, (byte)name.Length, .. name];
await foreach (byte[] _ in Call("WatchScenes", named))
{
    await foreach (byte[] scene in Call("GetScene", named))
    {
        navigator.Call("MirrorScene", scene);
    }
    Console.WriteLine(navigator.CallJson("MoveAlong", """{"scene": "playground", "start": {"x": 150, "y": 500}, "target": {"x": 350, "y": 500}}"""));
    if (--revisions == 0)
    {
        break;
    }
}

// Yields the messages of a gRPC call. Each follows a byte of flags and four of length.
async IAsyncEnumerable<byte[]> Call(string method, byte[] message)
{
    byte[] framed = [0, 0, 0, 0, 0, .. message];
    BinaryPrimitives.WriteInt32BigEndian(framed.AsSpan(1), message.Length);
    using var request = new HttpRequestMessage(HttpMethod.Post, $"{address}/footpath.v1.SceneService/{method}")
    {
        Version = HttpVersion.Version20,
        VersionPolicy = HttpVersionPolicy.RequestVersionExact,
        Content = new ByteArrayContent(framed) { Headers = { ContentType = new("application/grpc") } },
    };
    using var response = await http.SendAsync(request, HttpCompletionOption.ResponseHeadersRead);
    using var body = await response.Content.ReadAsStreamAsync();
    byte[] header = new byte[5];
    while (await body.ReadAtLeastAsync(header, header.Length, throwOnEndOfStream: false) == header.Length)
    {
        byte[] answer = new byte[BinaryPrimitives.ReadInt32BigEndian(header.AsSpan(1))];
        await body.ReadExactlyAsync(answer);
        yield return answer;
    }
    if (response.Headers.Concat(response.TrailingHeaders).FirstOrDefault(header => header.Key == "grpc-message").Value is { } cause)
    {
        throw new HttpRequestException(Uri.UnescapeDataString(cause.First()));
    }
}
