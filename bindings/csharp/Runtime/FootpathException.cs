#nullable enable
using System;
using System.IO;

namespace Footpath
{
    /// <summary>A call's failure. Its message names the field at fault.</summary>
    public sealed class FootpathException : Exception
    {
        private const int ReasonKey = 0x12;
        private const int MessageKey = 0x1a;

        internal FootpathException(int code, string reason, string message) : base(message)
        {
            Code = code;
            Reason = reason;
        }

        /// <summary>Gets the gRPC status code.</summary>
        public int Code { get; }

        /// <summary>Gets the stable name of the cause, such as SCENE_NOT_FOUND.</summary>
        public string Reason { get; }

        /// <summary>Reads a Failure message. BinaryReader's strings are protobuf's: a varint of length, and then UTF-8.</summary>
        internal static FootpathException Decode(int code, byte[] failure)
        {
            // The first field is the code, which takes two bytes with its key.
            using var reader = new BinaryReader(new MemoryStream(failure, 2, failure.Length - 2));
            string Field(int key) => reader.ReadByte() == key ? reader.ReadString() : "";
            return new FootpathException(code, Field(ReasonKey), Field(MessageKey));
        }
    }
}
